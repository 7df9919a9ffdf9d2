import { inTurn } from '../core/world/turns';
import type { MakeSource } from './parts';
import type { Prepared } from './prepare';
import { SingleRun, type Played } from './run-once';

/** Plays a run that is no part of the suite's results, and of which nothing is stored. */
export const playOnce = (plan: Prepared, number: number, source: MakeSource): Promise<Played> =>
  inTurn(() => new SingleRun(plan, number, source, () => {}).play());
