import type { JsonObject } from '../json/json';
import { kindOf, SLACK_MS, timeOf, valuesIn } from '../text/generated-values';
import { realNow } from '../text/real-now';
import type { Evidence } from './evidence';
import type { Call } from './types';

const atStart = new WeakMap<JsonObject, Set<string>>();

/** The ids and times that a state holds. All runs start from the same one, which may be large. */
export function valuesAtStart(start: JsonObject): ReadonlySet<string> {
  const values = atStart.get(start) ?? new Set(valuesIn(JSON.stringify(start)));
  atStart.set(start, values);
  return values;
}

/** The values that the agent sent in a call before any tool had answered with them. */
function givenIn(calls: readonly Call[]): ReadonlySet<string> {
  const [given, answered] = [new Set<string>(), new Set<string>()];
  for (const { args, result, error } of calls) {
    for (const value of valuesIn(JSON.stringify(args))) if (!answered.has(value)) given.add(value);
    for (const value of valuesIn(JSON.stringify([result, error]))) answered.add(value);
  }
  return given;
}

/** Tells the new ids and the present times that a run's real code made from those that it was given, by the state or in a call. */
export function generatedBy({ start, calls }: Pick<Evidence, 'start' | 'calls'>): (value: string) => boolean {
  const given = givenIn(calls.map(({ record }) => record));
  return (value) => {
    const kind = kindOf(value);
    if (kind === 'folder') return true;
    if (kind === 'date' || given.has(value)) return false;
    return kind === 'time' ? Math.abs(timeOf(value) - realNow()) < SLACK_MS : !valuesAtStart(start).has(value);
  };
}

/** A clock may count in whole seconds. */
const CLOCK_STEP_MS = 1000;

/** For a time that a run's code wrote, the least and the most by which it may have been ahead of the clock. */
function leadsIn({ calls, writes }: Evidence): (value: string) => [number, number][] {
  const given = givenIn(calls.map(({ record }) => record));
  const leads = new Map<string, [number, number][]>();
  for (const { changes, between } of writes) {
    for (const value of new Set(valuesIn(JSON.stringify(changes.map(({ path, after }) => [path, after]))))) {
      if (!between || kindOf(value) !== 'time' || given.has(value)) continue;
      leads.set(value, [...(leads.get(value) ?? []), [timeOf(value) - between[1], timeOf(value) - between[0]]]);
    }
  }
  return (value) => leads.get(value) ?? [];
}

/** Whether two runs wrote these times equally far from the moment of writing, as "now" or "in 30 days". */
export function sameLead(one: Evidence, other: Evidence): (time: string, otherTime: string) => boolean {
  const [inOne, inOther] = [leadsIn(one), leadsIn(other)];
  return (time, otherTime) =>
    // Two that the state started with have been copied, and no clock was read.
    ![time, otherTime].every((value) => valuesAtStart(one.start).has(value)) &&
    inOne(time).some(([least, most]) =>
      inOther(otherTime).some(([from, to]) => least - to <= CLOCK_STEP_MS && from - most <= CLOCK_STEP_MS),
    );
}
