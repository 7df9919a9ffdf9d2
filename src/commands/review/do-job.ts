import type { TrialRunner } from './trial-runner';
import { findCulprit } from './find-culprit';
import type { Conclusion, Job } from './messages';
import { screen } from './screen';
import { testSuspect } from './test-suspect';

/** Does a scenario's part of a round. Each conclusion is sent at once, so that an interruption loses none. */
export async function doJob(job: Job, runner: TrialRunner, send: (conclusion: Conclusion) => void): Promise<void> {
  if (job.step === 'first') return send(await screen(job, runner));
  const { conclusion, sides } = await testSuspect(job, runner);
  send(conclusion);
  if (sides && job.search) send(await findCulprit(job, sides, runner));
}
