import type { Hunk } from '../../edge/model/edits/hunks';
import type { Rate } from '../../report/results/review';
import { runTrials, doubtFrom, NoMoreRuns, times, type TrialRequest, type TrialRunner } from './trial-runner';
import { ALPHA, fails } from './statistics';
import type { Conclusion, TestJob } from './messages';
import { comparePairs, type Sides } from './test-suspect';

/** The logarithm of the odds at which a question is answered. */
const SURE = Math.log(100);
const MAX_RUNS_FOR_A_QUESTION = 24;
const UNCLEAR = 'With a part of the edit, it fails neither as seldom as before nor as often as now.';

/** Drawn towards a half, since a few runs cannot show that something never happens. */
const chanceToFail = ({ passed, runs }: Rate) => (runs - passed + 1) / (runs + 2);

/** The smallest set of hunks that brings the failure by itself. It is found by halving, and then tested on fresh runs. */
export async function findCulprit(
  { replayed, rules }: TestJob,
  sides: Sides,
  runner: TrialRunner,
): Promise<Conclusion> {
  // The search prefers earlier hunks. A removed line may only seem to be needed, where an added one says the same.
  const isRemoval = ({ lines }: Hunk) => Number(lines !== undefined && !lines.now);
  const all = [
    ...new Set(replayed.hunks.toSorted((one, other) => isRemoval(one) - isRemoval(other)).map(({ id }) => id)),
  ];
  const named = (hunks: string[], { old, now }: Sides, isOneOfSeveral = false): Conclusion => ({
    step: 'search',
    hunks,
    alone: now,
    without: old,
    isOneOfSeveral,
  });

  const keeping = (kept: readonly string[]): TrialRequest => ['search', all.filter((id) => !kept.includes(id))];
  const [seldom, often] = [chanceToFail(sides.old), chanceToFail(sides.now)];
  const [forFailure, forPass] = [Math.log(often / seldom), Math.log((1 - often) / (1 - seldom))];

  /** Wald's sequential test, between the two rates that have been seen. */
  async function brings(kept: readonly string[]): Promise<boolean> {
    let odds = 0;
    for (let runs = 0; runs < MAX_RUNS_FOR_A_QUESTION; runs += 2) {
      for (const trial of await runTrials(runner, times(2, keeping(kept))))
        odds += fails(trial, rules) ? forFailure : forPass;
      if (Math.abs(odds) >= SURE) return odds > 0;
    }
    throw new NoMoreRuns(UNCLEAR);
  }

  /** The least of `among` that it takes beside `given`, which does not bring it alone (Junker's QuickXplain). */
  async function least(given: string[], among: string[]): Promise<string[]> {
    if (among.length === 1) return among;
    const [one, other] = [among.slice(0, among.length / 2), among.slice(Math.floor(among.length / 2))];
    if (await brings([...given, ...one])) return least(given, one);
    const ofOther = await least([...given, ...one], other);
    if (await brings([...given, ...ofOther])) return ofOther;
    return [...(await least([...given, ...ofOther], one)), ...ofOther];
  }

  try {
    let found = await least([], all);
    // A single wrong answer on the way leaves a harmless hunk beside the harmful one.
    for (const id of found) {
      const rest = found.filter((other) => other !== id);
      if (rest.length > 0 && (await brings(rest))) found = rest;
    }
    if (found.length === all.length) return named(all, sides);
    const checked = await comparePairs(runner, [keeping([]), keeping(found)], ALPHA, rules);
    if (!checked.test.isWorse)
      return { step: 'search', doubt: 'The likeliest part did not bring the failure on fresh runs.' };
    const others = all.filter((id) => !found.includes(id));
    const isOneOfSeveral = await brings(others).catch((error: unknown) => {
      if (error instanceof NoMoreRuns) return false;
      throw error;
    });
    return named(found, checked.sides, isOneOfSeveral);
  } catch (error) {
    return { step: 'search', doubt: doubtFrom(error) };
  }
}
