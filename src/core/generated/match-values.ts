import { groupBy } from '../../util/json/group-by';
import { isList, isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import { readTime } from '../../util/text/times';
import { isRunFolder, pairWords, replaceWords, type Pair } from '../../util/text/words';
import type { GeneratedValues } from './generated-values';

/** Two times may be equal by chance, and a folder's path has several spellings, so only ids are paired one to one. */
export const isId = (word: string) => !readTime(word) && !isRunFolder(word);

/**
 * Matches the values of two runs up to a renaming of generated words. Each id stands for just one other, so that a row
 * which points to the wrong new row still differs.
 */
export class ValueMatcher {
  /** For each word of the first run, the word of the second that it was last matched with. */
  readonly partners = new Map<string, string>();
  /** The second run's ids that have a partner. */
  readonly taken = new Set<string>();

  constructor(private readonly mayPair: (pair: Pair) => boolean) {}

  readonly allows = ([one, other]: Pair): boolean =>
    isId(one) && this.partners.has(one)
      ? this.partners.get(one) === other
      : !this.taken.has(other) && this.mayPair([one, other]);

  /** Whether the values differ only in generated words. If so, those words are partners from now on. */
  match(one: Json, other: Json): boolean {
    const pairs = pairWords(one, other);
    if (!pairs?.every(this.allows)) return false;
    const ids = pairs.filter(([word]) => isId(word));
    const [forward, back] = [new Map(ids), new Map(ids.map(([word, partner]) => [partner, word]))];
    if (ids.some(([word, partner]) => forward.get(word) !== partner || back.get(partner) !== word)) return false;
    for (const pair of pairs) this.partners.set(...pair);
    for (const partner of back.keys()) this.taken.add(partner);
    return true;
  }

  /** A value of the first run in the second's words. `likely` is for the words that have no partner yet. */
  rename<T>(value: T, likely?: ReadonlyMap<string, string>): T {
    const partnerOf = (word: string) => this.partners.get(word) ?? likely?.get(word) ?? word;
    return JSON.parse(JSON.stringify(value), (_, part: unknown) => {
      if (typeof part === 'number') return Number(partnerOf(`${part}`));
      return typeof part === 'string' ? replaceWords(part, partnerOf) : part;
    }) as T;
  }
}

/** The end state of `reference`, with the ids and times of `run` wherever both generated theirs. */
export function adoptGenerated(reference: GeneratedValues, run: GeneratedValues): JsonObject {
  const matcher = new ValueMatcher(
    ([wanted, found]) =>
      reference.mayStandFor(wanted, found, run.spans.get(found)) &&
      run.mayStandFor(found, wanted, reference.spans.get(wanted)),
  );
  /** Rows are looked up by all that is known in them, so that the time grows only with their number. */
  const outlineOf = (text: string) =>
    replaceWords(text, (word) => {
      const own = matcher.partners.get(word) ?? word;
      return !matcher.taken.has(own) && (reference.mayVary(own) || run.mayVary(own)) ? '' : own;
    });

  /** For each key that only the reference has: the key of the run's new row that is the same, or else of any that is left. */
  function pairKeys(wanted: JsonObject, found: JsonObject): Map<string, string> {
    const keys = new Map<string, string>();
    const spare = new Set(Object.keys(found).filter((key) => !Object.hasOwn(wanted, key)));
    for (const byRow of [true, false]) {
      const textOf = (key: string, table: JsonObject) => JSON.stringify([key, byRow && table[key]]);
      const groups = groupBy([...spare].reverse(), (key) => outlineOf(textOf(key, found)));
      const missing = Object.keys(wanted).filter((key) => !Object.hasOwn(found, key) && !keys.has(key));
      for (const [key, outline] of missing.map((each) => [each, outlineOf(textOf(each, wanted))] as const)) {
        const group = groups.get(outline) ?? [];
        const at = group.findLastIndex((other) => matcher.match(textOf(key, wanted), textOf(other, found)));
        const [partner] = at === -1 ? [] : group.splice(at, 1);
        if (partner === undefined) continue;
        keys.set(key, partner);
        spare.delete(partner);
      }
    }
    return keys;
  }

  function adopt(wanted: Json, found: Json | undefined): Json {
    if (wanted === found || found === undefined) return wanted;
    if (isList(wanted)) return isList(found) ? wanted.map((item, at) => adopt(item, found[at])) : wanted;
    if (!isRecord(wanted)) return matcher.match(wanted, found) ? found : matcher.rename(wanted);
    if (!isRecord(found)) return wanted;
    const keys = pairKeys(wanted, found);
    return Object.fromEntries(
      Object.entries(wanted).map(([key, value]) => {
        const partner = keys.get(key) ?? key;
        return [partner, adopt(value, ownField(found, partner))];
      }),
    );
  }

  return adopt(reference.evidence.end, run.evidence.end) as JsonObject;
}
