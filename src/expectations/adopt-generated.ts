import { isList, isRecord, ownField, type Json, type JsonObject } from '../json/json';
import { kindOf, pairValues, replaceValues } from '../text/generated-values';
import type { Evidence } from '../world/evidence';
import { generatedBy, sameLead } from '../world/generated';

/**
 * The end state of one run, with another's own ids and times wherever both made theirs up. Each id stands for
 * just one other, so that a row which points to the wrong new row still differs.
 */
export function adoptGenerated(reference: Evidence, run: Evidence): JsonObject {
  const [inReference, inRun, isSameTime] = [generatedBy(reference), generatedBy(run), sameLead(reference, run)];
  const ids = new Map<string, string>();

  function mayStand([wanted, found]: [string, string]): boolean {
    if (kindOf(wanted) === 'time') return isSameTime(wanted, found);
    if (!inReference(wanted) || !inRun(found)) return false;
    return (
      kindOf(wanted) !== 'uuid' || (ids.has(wanted) ? ids.get(wanted) === found : ![...ids.values()].includes(found))
    );
  }

  function learn(wanted: string, found: string): boolean {
    const pairs = pairValues(wanted, found);
    if (!pairs?.every(mayStand)) return false;
    for (const pair of pairs) if (kindOf(pair[0]) === 'uuid') ids.set(...pair);
    return true;
  }

  /** Of the new rows that a new row's key could stand for, one that is the same, or else the first. */
  function partnerOf(key: string, row: Json, candidates: readonly string[], table: JsonObject): string | undefined {
    const fitting = candidates.filter((other) => pairValues(key, other)?.every(mayStand));
    const isSame = (other: string) => pairValues(JSON.stringify(row), JSON.stringify(table[other]))?.every(mayStand);
    return fitting.find(isSame) ?? fitting[0];
  }

  function adopt(wanted: Json, found: Json | undefined): Json {
    if (wanted === found || found === undefined) return wanted;
    if (typeof wanted === 'string' || typeof wanted === 'number') {
      if (typeof found === typeof wanted && learn(`${wanted}`, `${found as string | number}`)) return found;
      return typeof wanted === 'string' ? replaceValues(wanted, (value) => ids.get(value) ?? value) : wanted;
    }
    if (isList(wanted)) return isList(found) ? wanted.map((item, at) => adopt(item, found[at])) : wanted;
    if (!isRecord(wanted) || !isRecord(found)) return wanted;
    let spare = Object.keys(found).filter((key) => !Object.hasOwn(wanted, key));
    const entries = Object.entries(wanted).map(([key, value]) => {
      const partner = Object.hasOwn(found, key) ? key : (partnerOf(key, value, spare, found) ?? key);
      if (partner !== key && learn(key, partner)) spare = spare.filter((other) => other !== partner);
      return [partner, adopt(value, ownField(found, partner))];
    });
    return Object.fromEntries(entries) as JsonObject;
  }

  return adopt(reference.end, run.end) as JsonObject;
}
