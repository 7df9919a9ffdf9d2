import type { Purpose, Trial } from './messages';

/** No more runs can be had. The message says why. */
export class NoMoreRuns extends Error {}

export const OUT_OF_RUNS = 'It needs more runs than --max-runs allows. Raise the limit.';

export type TrialRequest = [purpose: Purpose, undone: readonly string[]];

/** How a scenario under review gets its runs. */
export interface TrialRunner {
  /** Makes one of the scenario's planned runs, and keeps it for `refresh`. */
  first(number: number): Promise<Trial>;
  /** Makes a run with these hunks undone. */
  extra(purpose: Purpose, undone: readonly string[]): Promise<Trial>;
  /** Takes one from the extra runs that all scenarios share, if any is left. */
  claim(): boolean;
}

/** Makes all of these runs at once, and throws unless each was allowed, and could be judged. */
export async function runTrials(runner: TrialRunner, requests: readonly TrialRequest[]): Promise<Trial[]> {
  const allowed = requests.filter(() => runner.claim());
  const trials = await Promise.all(allowed.map((request) => runner.extra(...request)));
  const errored = trials.find(({ outcome }) => outcome === 'errored');
  if (errored) throw new NoMoreRuns(`A run could not be judged: ${errored.error}`);
  if (allowed.length < requests.length) throw new NoMoreRuns(OUT_OF_RUNS);
  return trials;
}

export const times = (amount: number, ...requests: TrialRequest[]) =>
  Array.from({ length: amount }, () => requests).flat();

export function doubtFrom(error: unknown): string {
  if (error instanceof NoMoreRuns) return error.message;
  throw error;
}
