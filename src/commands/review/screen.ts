import { runTrials, doubtFrom, times, type TrialRunner } from './trial-runner';
import { ALPHA, chanceOf, isJudged, newViolations, rateOf, risenViolations, shareOf } from './statistics';
import type { Conclusion, FirstJob } from './messages';

// About the logarithm of the odds that a scenario fails 6 runs in 10, and not 1.
const FOR_A_FAILURE = 2;
const FOR_A_PASS = -1;
const SUSPECT = 5;
const CLEAR = -4;
const MAX_FURTHER = 15;

/**
 * Makes a scenario's first runs, and says whether it needs a test. Most that fail a run are only flaky, and a few
 * passes clear them at half the price of pairs. Nothing is called worse here, so this adds no false alarm.
 */
export async function screen(
  { replayed: { recorded, reused, toRun } }: FirstJob,
  runner: TrialRunner,
): Promise<Conclusion> {
  const trials = [...reused, ...(await Promise.all(toRun.map((number) => runner.first(number))))];
  const found = (isSuspect: boolean, doubt?: string): Conclusion => ({ step: 'first', isSuspect, doubt });
  const errored = trials.find((trial) => !isJudged(trial));
  if (errored) return found(false, `A run could not be judged: ${errored.error}`);
  const [before, first] = [rateOf(recorded), rateOf(trials)];
  if (shareOf(first) >= shareOf(before)) return found(risenViolations(trials, recorded).length > 0);
  if (chanceOf([before, first]) <= ALPHA) return found(true);
  try {
    for (;;) {
      const { passed, runs } = rateOf(trials);
      const score = (runs - passed) * FOR_A_FAILURE + passed * FOR_A_PASS;
      if (score >= SUSPECT || newViolations(trials, recorded).length > 0) return found(true);
      if (score <= CLEAR) return found(false);
      if (runs - first.runs >= MAX_FURTHER) return found(true);
      const least = Math.min(score - CLEAR, Math.ceil((SUSPECT - score) / FOR_A_FAILURE));
      trials.push(...(await runTrials(runner, times(least, ['further', []]))));
    }
  } catch (error) {
    return found(false, doubtFrom(error));
  }
}
