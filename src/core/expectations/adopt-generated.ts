import { groupBy } from '../../util/json/group-by';
import { isList, isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import { readTime } from '../../util/text/times';
import { isRunFolder, pairWords, replaceWords, type Pair } from '../../util/text/words';
import type { Origins } from '../generated/origins';

/** A run's end state, and what tells the words in it that the run generated. */
export interface Ending {
  end: JsonObject;
  origins: Origins;
  varies(word: string): boolean;
}

/**
 * The end state of one run, with another's own ids and times wherever both generated theirs. Each id stands for
 * just one other, so that a row which points to the wrong new row still differs.
 */
export function adoptGenerated(reference: Ending, run: Ending): JsonObject {
  const ids = new Map<string, string>();
  const taken = new Set<string>();
  const isId = (word: string) => !readTime(word) && !isRunFolder(word);

  function mayStand([wanted, found]: Pair): boolean {
    if (!reference.varies(wanted) || !run.varies(found)) return false;
    if (!reference.origins.isKeptBy(wanted, found) || !run.origins.isKeptBy(found, wanted)) return false;
    if (isId(wanted) && isId(found)) return ids.has(wanted) ? ids.get(wanted) === found : !taken.has(found);
    return (isRunFolder(wanted) && isRunFolder(found)) || reference.origins.hasSameLead(wanted, run.origins, found);
  }

  function learn(wanted: string, found: string): boolean {
    const pairs = pairWords(wanted, found);
    if (!pairs) return false;
    for (const pair of pairs) {
      if (!mayStand(pair)) return false;
      if (!isId(pair[0])) continue;
      ids.set(...pair);
      taken.add(pair[1]);
    }
    return true;
  }

  /** For each key that only the reference has: the key of the run's new row that is the same, or else of any that is left. */
  function partnersIn(wanted: JsonObject, found: JsonObject): Map<string, string> {
    const partners = new Map<string, string>();
    const missing = Object.keys(wanted).filter((key) => !Object.hasOwn(found, key));
    const spare = new Set(missing.length > 0 ? Object.keys(found).filter((key) => !Object.hasOwn(wanted, key)) : []);
    for (const byRow of spare.size > 0 ? [true, false] : []) {
      const textOf = (key: string, table: JsonObject) => JSON.stringify([key, byRow && table[key]]);
      // Rows are looked up by all that is not generated in them, so that the time grows only with their number.
      const theirs = (word: string) => (run.varies(word) && !taken.has(word) ? '' : word);
      const ours = (word: string) => ids.get(word) ?? (reference.varies(word) ? '' : word);
      const groups = groupBy([...spare].reverse(), (key) => replaceWords(textOf(key, found), theirs));
      const outlines = missing
        .filter((key) => !partners.has(key))
        .map((key) => [key, replaceWords(textOf(key, wanted), ours)] as const);
      for (const [key, outline] of outlines) {
        const group = groups.get(outline) ?? [];
        const at = group.findLastIndex((other) =>
          pairWords(textOf(key, wanted), textOf(other, found))?.every(mayStand),
        );
        const [partner] = at === -1 ? [] : group.splice(at, 1);
        if (partner === undefined || !learn(key, partner)) continue;
        partners.set(key, partner);
        spare.delete(partner);
      }
    }
    return partners;
  }

  function adopt(wanted: Json, found: Json | undefined): Json {
    if (wanted === found || found === undefined) return wanted;
    if (typeof wanted === 'string' || typeof wanted === 'number') {
      if (typeof found === typeof wanted && learn(`${wanted}`, `${found as string | number}`)) return found;
      return typeof wanted === 'string' ? replaceWords(wanted, (word) => ids.get(word) ?? word) : wanted;
    }
    if (isList(wanted)) return isList(found) ? wanted.map((item, at) => adopt(item, found[at])) : wanted;
    if (!isRecord(wanted) || !isRecord(found)) return wanted;
    const partners = partnersIn(wanted, found);
    const entries = Object.entries(wanted).map(([key, value]) => {
      const partner = partners.get(key) ?? key;
      return [partner, adopt(value, ownField(found, partner))];
    });
    return Object.fromEntries(entries) as JsonObject;
  }

  return adopt(reference.end, run.end) as JsonObject;
}
