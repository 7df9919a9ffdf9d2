import type { Rate } from '../../report/results/review';
import { count } from '../../util/text/count';
import { runTrials, doubtFrom, times, type TrialRequest, type TrialRunner } from './trial-runner';
import { chanceOf, fails, PairedTest, rateOf, shareOf } from './statistics';
import type { Conclusion, TestJob, Trial } from './messages';

const MAX_PAIRS = 30;
/** A scenario that breaks a rule fails the suite in any case, so less is spent on it. */
const MAX_PAIRS_FOR_A_RULE = 12;
const SIZES_WITH_NO_OLD_SIDE = [12, 20, 30];
/** A scenario that passes this often needs no old side to be cleared. */
const HEALTHY = 0.8;

const NOT_WHOLE = 'What could be undone did not make it worse, but not all that differs could be undone.';

type Tested = Extract<Conclusion, { step: 'test' }>;

const undecided = (doubt: string): Tested => ({ step: 'test', verdict: 'undecided', doubt });

export interface Sides {
  old: Rate;
  now: Rate;
}

/** Runs pairs until the second side is worse than the first, or is cleared of that. */
export async function comparePairs(
  runner: TrialRunner,
  requests: [TrialRequest, TrialRequest],
  level: number,
  rules?: readonly string[],
) {
  const test = new PairedTest(level);
  const [old, now]: [Trial[], Trial[]] = [[], []];
  const most = rules ? MAX_PAIRS_FOR_A_RULE : MAX_PAIRS;
  while (!test.isWorse && !test.isCleared && test.pairs < most) {
    const trials = await runTrials(runner, times(Math.min(test.next, most - test.pairs), ...requests));
    for (let at = 0; at < trials.length; at += 2) {
      const [one, other] = trials.slice(at, at + 2) as [Trial, Trial];
      test.add(fails(one, rules), fails(other, rules));
      old.push(one);
      now.push(other);
    }
  }
  const notUndone = old.find((trial) => trial.notUndone)?.notUndone;
  return { test, notUndone, sides: { old: rateOf(old, rules), now: rateOf(now, rules) } satisfies Sides };
}

/** Only fresh runs count, since those that made it a suspect were picked for failing. */
export async function testSuspect(job: TestJob, runner: TrialRunner): Promise<{ conclusion: Tested; sides?: Sides }> {
  const { replayed, level, rules } = job;
  const { hunks, isWhole, recorded } = replayed;
  try {
    if (hunks.length === 0) return { conclusion: await againstRecording(job, runner) };
    const undone: TrialRequest = ['old', hunks.map(({ id }) => id)];
    const { test, sides, notUndone } = await comparePairs(runner, [undone, ['now', []]], level, rules);
    if (test.isWorse) return { conclusion: { step: 'test', verdict: 'worse' }, sides };
    // A part of the edit may be shown to do harm. Only the recorded requests can show that none of it does.
    if (!isWhole) return { conclusion: undecided(NOT_WHOLE) };
    if (notUndone !== undefined) return { conclusion: undecided(notUndone) };
    if (!test.isCleared)
      return { conclusion: undecided(`${count(test.pairs, 'pair')} of runs did not tell the sides apart.`) };
    if (shareOf(sides.now) < shareOf(recorded) / 2)
      return {
        conclusion: undecided('It fails with the edit undone too, so the cause is in the model or in other code.'),
      };
    return { conclusion: { step: 'test', verdict: 'cleared' } };
  } catch (error) {
    return { conclusion: undecided(doubtFrom(error)) };
  }
}

/** The exact test is valid for one look only, so the number of runs is fixed beforehand. */
async function againstRecording(
  { replayed: { recorded }, level, rules }: TestJob,
  runner: TrialRunner,
): Promise<Tested> {
  const tooFew = undecided(
    'What differs cannot be undone in a request, and the recorded runs are too few to stand for the old side.',
  );
  const runs = SIZES_WITH_NO_OLD_SIDE.find((size) => chanceOf([recorded, { passed: 0, runs: size }]) <= level);
  if (runs === undefined) return tooFew;
  const now = rateOf(await runTrials(runner, times(runs, ['now', []])), rules);
  if (chanceOf([recorded, now]) <= level) return { step: 'test', verdict: 'worse' };
  return shareOf(now) >= HEALTHY ? { step: 'test', verdict: 'cleared' } : tooFew;
}
