import { RecordingStore } from '../../run/answers/recording-store';
import { prepare } from '../../run/prepare';
import { count, grouped } from '../../util/text/count';
import { describeLimit, type SuiteCommand } from '../frame';
import { assembleReview } from './assemble';
import { doJob } from './do-job';
import { LiveTrialRunner } from './live-trial-runner';
import type { Job, Replayed, ReviewEvent } from './messages';
import { replayRecording } from './replay-recording';
import { ReviewState } from './review-state';

const VERDICTS = { 'not-worse': 'passed', worse: 'failed', undecided: 'undecided' } as const;

export const review: SuiteCommand<Replayed, Job, ReviewEvent> = {
  description: 'ask the model about the scenarios whose recordings are stale, and say whether the agent got worse',

  plan: async (scenario) => replayRecording({ ...scenario, plan: await prepare(scenario.plan) }),

  async run(scenario, job, send) {
    // Runs that no longer fit would pile up, edit after edit.
    if (job.step === 'first' && job.replayed.reused.length === 0)
      new RecordingStore(scenario.where, 'reviewed').remove();
    await doJob(job, new LiveTrialRunner({ ...scenario, plan: await prepare(scenario.plan) }, job, send), send);
  },

  async assemble({ scenarios, maxRuns, problems, begin, runRound, publish }) {
    const state = new ReviewState(scenarios, maxRuns);
    begin(describePlan(state, maxRuns));
    state.record(await runRound('Reviewing', state.firstRound()));
    if (problems.length === 0) state.record(await runRound('Testing suspects', state.testRound()));
    const result = assembleReview(state, problems);
    await publish(result);
    return VERDICTS[result.verdict];
  },
};

function describePlan({ scenarios, stale, firstRuns }: ReviewState, maxRuns: number): string {
  const why = `${grouped(stale.length)} of ${count(scenarios.length, 'scenario')} ${stale.length === 1 ? 'is' : 'are'} stale`;
  if (stale.length === 0) return `0 runs, as ${why}.`;
  const reused = stale.flatMap(({ replayed }) => replayed.reused).length;
  const leftOut = stale.filter((each) => each.leftOut).length;
  return [
    `${count(firstRuns, 'first run')}, as ${why}.`,
    ...(reused > 0 ? [`An earlier review has paid for ${grouped(reused)} more.`] : []),
    ...(leftOut > 0 ? [`The limit leaves out ${count(leftOut, 'scenario')}.`] : []),
    'One that fails more than before gets about 5 more runs, or 20 to 60 for a test, and about 50 to find its line.',
    describeLimit(maxRuns),
  ].join(' ');
}
