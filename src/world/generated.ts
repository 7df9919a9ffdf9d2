import type { JsonObject } from '../json/json';
import { kindOf, SLACK_MS, timeOf, valuesIn } from '../text/generated-values';
import { realNow } from '../text/real-now';
import type { Call } from './types';

const atStart = new WeakMap<JsonObject, Set<string>>();

/** The ids and times that a state holds. All runs start from the same one, which may be large. */
export function valuesAtStart(start: JsonObject): ReadonlySet<string> {
  const values = atStart.get(start) ?? new Set(valuesIn(JSON.stringify(start)));
  atStart.set(start, values);
  return values;
}

/** Tells the ids and times that a run's real code made up from those that it was given, by the state or in a call. */
export function generatedBy(start: JsonObject, calls: readonly Call[]): (value: string) => boolean {
  const [given, answered] = [new Set<string>(), new Set<string>()];
  for (const { args, result, error } of calls) {
    for (const value of valuesIn(JSON.stringify(args))) if (!answered.has(value)) given.add(value);
    for (const value of valuesIn(JSON.stringify([result, error]))) answered.add(value);
  }
  return (value) => {
    const kind = kindOf(value);
    if (kind === 'folder') return true;
    if (kind === 'date' || given.has(value)) return false;
    return kind === 'time' ? Math.abs(timeOf(value) - realNow()) < SLACK_MS : !valuesAtStart(start).has(value);
  };
}
