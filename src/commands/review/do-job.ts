import type { Seller } from './buyer';
import { findCulprit } from './find-culprit';
import type { Finding, FirstJob, TestJob } from './messages';
import { screen } from './screen';
import { testSuspect } from './test-suspect';

/** One scenario's part in a round. Each finding is told at once, so that an interruption loses none. */
export async function doJob(job: FirstJob | TestJob, seller: Seller, tell: (finding: Finding) => void): Promise<void> {
  if (job.step === 'first') return tell(await screen(job, seller));
  const { finding, sides } = await testSuspect(job, seller);
  tell(finding);
  if (sides && job.search) tell(await findCulprit(job, sides, seller));
}
