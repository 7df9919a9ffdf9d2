import type { Located } from '../../src/commands/frame';
import type { Hunk } from '../../src/edge/model/edits/hunks';
import { assembleReview } from '../../src/commands/review/assemble';
import type { TrialRunner } from '../../src/commands/review/trial-runner';
import { doJob } from '../../src/commands/review/do-job';
import { ReviewState } from '../../src/commands/review/review-state';
import type { Job, Purpose, Replayed, Trial } from '../../src/commands/review/messages';

export function randomFrom(seed: number): () => number {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 15), 1 | seed);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

export interface Suite {
  scenarios?: number;
  runs?: number;
  hunks?: number;
  /** A scenario's chance to pass, with these hunks of the edit in its requests. */
  chance(scenario: number, kept: number[]): number;
  /** For the recordings, where that differs from the agent without the edit. */
  recorded?: number;
  breaksRule?: boolean;
  isWhole?: boolean;
  failsInReplay?: boolean;
  /** With it, only every third recorded run has broken the rule. */
  seldomBroke?: boolean;
  maxRuns?: number;
}

/** The real schedule and tests, with coins for runs. */
export async function simulate(suite: Suite, random: () => number) {
  const { scenarios = 50, runs = 3, hunks = 8, chance, isWhole = true } = suite;
  const range = (length: number) => Array.from({ length }, (_, at) => at);
  const toss = (chanceToPass: number, breaksRule = suite.breaksRule): Trial => {
    const passes = random() < chanceToPass;
    const broken = !passes && breaksRule ? ['rule'] : [];
    return {
      outcome: passes ? 'passed' : 'failed',
      broken,
      causes: [],
      end: { state: `${passes}`, changes: [] },
      requests: [],
    };
  };
  const edit = range(hunks).map((at): Hunk => ({
    id: `${at}`,
    part: 'model',
    path: [],
    after: at,
    undoable: true,
  }));
  const replayed = range(scenarios).map((at): Replayed & Located => ({
    ...{ key: `${at}`, place: { scenario: `${at}`, file: '' }, output: '', state: 'stale', minPassRate: 1 },
    ...{
      stale: [],
      edits: [],
      hunks: edit,
      isWhole,
      failsInReplay: suite.failsInReplay ?? false,
      reused: [],
      toRun: range(runs),
    },
    recorded: range(runs).map((run) =>
      toss(suite.recorded ?? chance(at, []), suite.seldomBroke ? run === 0 : suite.breaksRule),
    ),
  }));
  const state = new ReviewState(replayed, suite.maxRuns);
  const made = { all: 0, extra: 0, search: 0 };

  async function play(jobs: Record<string, Job>) {
    const working = Object.entries(jobs).map(([key, job]) => {
      const run = async (purpose: Purpose, undone: readonly string[]) => {
        const trial = toss(
          chance(
            Number(key),
            range(hunks).filter((at) => !undone.includes(`${at}`)),
          ),
        );
        made.all++;
        if (purpose === 'search') made.search++;
        state.record([{ key, event: { purpose, trial } }]);
        return trial;
      };
      const runner: TrialRunner = {
        first: () => run('first', []),
        extra: run,
        claim: () => made.extra++ < (job.extraRuns ?? Infinity),
      };
      return doJob(job, runner, (event) => state.record([{ key, event }]));
    });
    await Promise.all(working);
  }
  await play(state.firstRound());
  await play(state.testRound());
  const review = assembleReview(state, []);
  const first = review.scenarios.find(({ scenario }) => scenario === '0')!;
  const named = first.culprit?.edits[0]?.lines.map((line) => Number(line.slice(2))).join();
  return { review, first, named, made, cost: (made.all - made.search) / (scenarios * runs) };
}
