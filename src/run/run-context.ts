import type { Finding } from '../core/expectations/finding';
import type { ModelEvent } from '../edge/model/events';
import type { Traffic } from '../edge/model/traffic';
import { contextVariable } from '../util/scope/context';
import type { RunScope } from '../util/scope/run-scope';
import type { Secrets } from '../util/text/secrets';
import type { WorldEvent } from '../core/world/events';
import { insideOf } from '../core/world/expose';

export type RunEvent = WorldEvent | ModelEvent | { kind: 'finding'; finding: Finding };

/** What the library's own agents and adapters may know of a run, beyond what every agent is given. */
export interface RunContext {
  scope: RunScope<RunEvent>;
  traffic: Traffic;
  secrets: Secrets;
}

/** By way of the world, which survives `{ ...run, request }`. */
export const contextOf = (world: unknown) => insideOf(world)?.run as RunContext | undefined;

/** The run that some code is a part of, even after that run has ended. */
export const currentRun = contextVariable<RunScope<RunEvent>>('run');
