import type { SdkReport } from '../../core/calls/sdk-report';
import { currentRun } from '../../run/run-context';

/** Tells the run that the running code belongs to, if there is one. */
export const report = (report: SdkReport) => currentRun.get()?.emit({ kind: 'reported', report });

/** Makes a function that gives each run a set of its own. Code outside any run gets a new, empty set each time. */
export function setForEachRun(): () => Set<string> {
  const sets = new WeakMap<object, Set<string>>();
  return () => {
    const run = currentRun.get() ?? {};
    const set = sets.get(run) ?? new Set<string>();
    sets.set(run, set);
    return set;
  };
}
