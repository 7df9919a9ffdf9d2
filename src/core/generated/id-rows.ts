// A seed or a run may draw its ids anew each time. What stays is the row that each belongs to.
import { createHash } from 'node:crypto';
import { isList, isRecord, type Json, type JsonObject } from '../../util/json/json';
import { leavesOf } from '../../util/json/leaves';
import { getOrInsert, memoizeWeakly } from '../../util/memoize';
import { readTime } from '../../util/text/times';
import { isUuid, mayBeDrawn, replaceWords, wordsIn, wordsOf } from '../../util/text/words';
import type { Evidence } from '../world/evidence';
import { wordsAtStart } from './generated-values';

/** Enough to tell a row from its neighbours, and too few to make a recording long. */
const MAX_FIELDS = 24;
const LARGE_SEED_WORDS = 20_000;

/** The row of an id, for a recording: where it is, and digests of its fields and of the rows that it points to. */
export interface StoredRow {
  at: string;
  fields: string;
}

interface Index {
  /** For each id, the rows whose key it is. If there are none, the rows that have it in a field. */
  holders: Map<string, { place: string; row: Json }[]>;
  /** A text without its ids and times. */
  steadyPart(text: string): string;
}

function indexOf(tables: Iterable<[place: string, rows: Json]>, isId: (word: string) => boolean): Index {
  const keyed: Index['holders'] = new Map();
  const others: Index['holders'] = new Map();
  const steadyPart = (text: string) =>
    replaceWords(text, (word) => (isId(word) || (readTime(word)?.form ?? 'date') !== 'date' ? '' : word));
  const add = (holders: typeof keyed, text: string, place: string, row: Json) => {
    for (const id of wordsIn(text).filter(isId)) getOrInsert(holders, id, () => []).push({ place, row });
  };
  function visit(value: Json, place: string, row: Json): void {
    if (typeof value === 'string') add(others, value, place, row);
    else if (isList(value)) for (const item of value) visit(item, place, row);
    else if (isRecord(value))
      for (const [key, field] of Object.entries(value)) {
        add(keyed, key, place, field);
        visit(field, `${place}/${steadyPart(key)}`, value);
      }
  }
  for (const [place, rows] of tables) visit(rows, steadyPart(place), null);
  return { holders: new Map([...others, ...keyed]), steadyPart };
}

const seedIndex = memoizeWeakly((seed: JsonObject) => indexOf(Object.entries(seed), mayBeDrawn));

export class IdRows {
  private readonly digests = new Map<string, string[]>();

  private constructor(
    private readonly index: Index,
    private readonly redact: (row: Json) => Json,
  ) {}

  /** The ids that a run began with, and that may have been drawn. */
  static ofSeed({ start }: Pick<Evidence, 'start'>, redact: IdRows['redact']): IdRows {
    return new IdRows(seedIndex(start), redact);
  }

  /** The rows of the seed's ids that a value names. A large seed is not read for this, and is unlikely to be drawn. */
  static ofSeedIn(value: unknown, world: Pick<Evidence, 'start'>, redact: IdRows['redact']): Record<string, StoredRow> {
    const ids = wordsOf(value).filter((word) => mayBeDrawn(word) && wordsAtStart(world.start).has(word));
    return ids.length > 0 && wordsAtStart(world.start).size < LARGE_SEED_WORDS
      ? IdRows.ofSeed(world, redact).store(ids)
      : {};
  }

  /** The UUIDs that a run has written, and the keys of its new records. */
  static ofChanges({ changes }: Pick<Evidence, 'changes'>, redact: IdRows['redact']): IdRows {
    const created = changes.filter(({ kind, after }) => kind === 'created' && isRecord(after));
    const keys = new Set(wordsOf(created.map(({ path }) => path.at(-1))).filter((word) => !readTime(word)));
    const tables = changes.map(({ path, after = null }): [string, Json] => {
      const [place, key] = [path.slice(0, -1).filter((step) => typeof step === 'string'), path.at(-1)];
      return [place.join('/'), typeof key === 'string' ? { [key]: after } : [after]];
    });
    return new IdRows(
      indexOf(tables, (word) => isUuid(word) || keys.has(word)),
      redact,
    );
  }

  placeOf(id: string): string | undefined {
    return this.index.holders.get(id)?.[0]?.place.replace(/\/\/+/g, '/');
  }

  /** The rows of those words that are ids here. */
  store(words: readonly string[]): Record<string, StoredRow> {
    return Object.fromEntries(
      [...new Set(words)].flatMap((id) => {
        const at = this.placeOf(id);
        return at === undefined ? [] : [[id, { at, fields: this.digestsOf(id).slice(0, MAX_FIELDS).join(' ') }]];
      }),
    );
  }

  /** Whether no other row is more like the stored one. A field may be random, or have been edited. */
  isLikest(id: string, row: StoredRow): boolean {
    const own = this.likeness(id, row);
    return own === 1 || (own > 0 && [...this.index.holders.keys()].every((each) => this.likeness(each, row) <= own));
  }

  /** The id of the row that is most like the stored one. Of equal rows, it is one that is not yet `taken`. */
  takeLikest(row: StoredRow, taken: Set<string>): string | undefined {
    const scored = [...this.index.holders.keys()]
      .filter((id) => this.placeOf(id) === row.at)
      .map((id) => ({ id, likeness: this.likeness(id, row) }))
      .sort((one, other) => other.likeness - one.likeness || Number(taken.has(one.id)) - Number(taken.has(other.id)));
    const id = scored.find(({ likeness }) => likeness > 0)?.id;
    if (id !== undefined) taken.add(id);
    return id;
  }

  /** The share of the stored row's fields that this one has. */
  private likeness(id: string, { fields }: StoredRow): number {
    const wanted = fields.split(' ').filter(Boolean);
    return wanted.length === 0
      ? 1
      : wanted.filter((digest) => this.digestsOf(id).includes(digest)).length / wanted.length;
  }

  private digestsOf(id: string): string[] {
    const digest = (field: string) => createHash('sha256').update(field).digest('hex').slice(0, 6);
    return getOrInsert(this.digests, id, () => [...new Set(this.fieldsOf(id, true))].map(digest));
  }

  private fieldsOf(id: string, withParents: boolean): string[] {
    const { holders, steadyPart } = this.index;
    const leaves = (holders.get(id) ?? [])
      .slice(0, MAX_FIELDS)
      .flatMap(({ place, row }) =>
        leavesOf(this.redact(row)).map(([path, leaf]) => ({ name: `${place} ${steadyPart(path.join())}`, leaf })),
      );
    const parents = leaves.flatMap(({ name, leaf }) =>
      withParents && typeof leaf === 'string' && leaf !== id
        ? this.fieldsOf(leaf, false).map((field) => `${name} ${field}`)
        : [],
    );
    return [...leaves.map(({ name, leaf }) => `${name} ${steadyPart(JSON.stringify(leaf))}`), ...parents];
  }
}
