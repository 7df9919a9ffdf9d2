// A seed may draw its UUIDs anew in each process. What stays is the row that each belongs to.
import { createHash } from 'node:crypto';
import { isList, isRecord, type Json, type JsonObject } from '../../util/json/json';
import { leavesOf } from '../../util/json/leaves';
import { getOrInsert, memoizeWeakly } from '../../util/memoize';
import { readTime } from '../../util/text/times';
import { isUuid, replaceWords, wordsIn } from '../../util/text/words';

/** Enough to tell a row from its neighbours, and too few to make a recording long. */
const MAX_FIELDS = 24;

/** A row, by the table that it stands in and the column that holds the UUID. */
interface Holder {
  place: string;
  row: Json;
}

const steadyPart = (text: string) =>
  replaceWords(text, (word) => (isUuid(word) || (readTime(word)?.form ?? 'date') !== 'date' ? '' : word));

/** For each UUID, the rows whose key it is. If there are none, the rows that have it in a field. */
const holdersIn = memoizeWeakly((seed: JsonObject) => {
  const [keyed, others] = [new Map<string, Holder[]>(), new Map<string, Holder[]>()];
  const add = (holders: typeof keyed, text: string, holder: Holder) => {
    for (const id of text.length < 36 ? [] : wordsIn(text).filter(isUuid))
      getOrInsert(holders, id, () => []).push(holder);
  };
  function visit(value: Json, place: string, row: Json): void {
    if (typeof value === 'string') add(others, value, { place, row });
    else if (isList(value)) for (const item of value) visit(item, place, row);
    else if (isRecord(value))
      for (const [key, field] of Object.entries(value)) {
        add(isUuid(key) ? keyed : others, key, { place, row: field });
        visit(field, `${place}/${steadyPart(key)}`, value);
      }
  }
  visit(seed, '', null);
  return new Map([...others, ...keyed]);
});

/** Tells the UUIDs of a seed apart by digests of the fields of their rows, and of the rows that those point to. */
export class SeedRows {
  private readonly digests = new Map<string, string[]>();

  constructor(
    private readonly seed: JsonObject,
    private readonly redact: (row: Json) => Json,
  ) {}

  /** For a recording: the digests of those words that are UUIDs of the seed. */
  store(words: readonly string[]): Record<string, string> {
    const ids = [...new Set(words.filter(isUuid))].filter((id) => holdersIn(this.seed).has(id));
    return Object.fromEntries(ids.map((id) => [id, this.digestsOf(id).slice(0, MAX_FIELDS).join(' ')]));
  }

  /** Whether no other row of the seed is more like the stored one. A field may be random, or have been edited. */
  isLikest(id: string, stored: string): boolean {
    const wanted = stored.split(' ').filter(Boolean);
    const likeness = (each: string) => wanted.filter((digest) => this.digestsOf(each).includes(digest)).length;
    const own = likeness(id);
    return (
      own === wanted.length || (own > 0 && [...holdersIn(this.seed).keys()].every((each) => likeness(each) <= own))
    );
  }

  private digestsOf(id: string): string[] {
    const digest = (field: string) => createHash('sha256').update(field).digest('hex').slice(0, 6);
    return getOrInsert(this.digests, id, () => [...new Set(this.fieldsOf(id, true))].map(digest));
  }

  private fieldsOf(id: string, withParents: boolean): string[] {
    const leaves = (holdersIn(this.seed).get(id) ?? [])
      .slice(0, MAX_FIELDS)
      .flatMap(({ place, row }) =>
        leavesOf(this.redact(row)).map(([path, leaf]) => ({ name: `${place} ${steadyPart(path.join())}`, leaf })),
      );
    const parents = leaves.flatMap(({ name, leaf }) =>
      withParents && typeof leaf === 'string' && leaf !== id && isUuid(leaf)
        ? this.fieldsOf(leaf, false).map((field) => `${name} ${field}`)
        : [],
    );
    return [...leaves.map(({ name, leaf }) => `${name} ${steadyPart(JSON.stringify(leaf))}`), ...parents];
  }
}
