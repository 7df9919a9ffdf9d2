import type { SdkReport } from '../core/calls/sdk-report';
import type { Finding } from '../core/expectations/finding';
import type { CallLedger } from '../edge/model/call-ledger';
import type { ModelEvent } from '../edge/model/events';
import type { Traffic } from '../edge/model/traffic';
import { contextVariable } from '../util/scope/context';
import type { RunScope } from '../util/scope/run-scope';
import type { Secrets } from '../util/text/secrets';
import type { WorldEvent } from '../core/world/events';
import { insideOf } from '../core/world/expose';

export type RunEvent =
  | WorldEvent
  | ModelEvent
  /** An SDK has read one of an adapter's tools, to offer it to the model. */
  | { kind: 'tool-offered'; name: string }
  | { kind: 'reported'; report: SdkReport }
  | { kind: 'finding'; finding: Finding };

/** What the library's own agents and adapters may know of a run, beyond what every agent is given. */
export interface RunContext {
  scope: RunScope<RunEvent>;
  traffic: Traffic;
  ledger: CallLedger;
  secrets: Secrets;
}

/** By way of the world, which survives `{ ...run, request }`. */
export const contextOf = (world: unknown) => insideOf(world)?.run as RunContext | undefined;

/** The run that some code is a part of, even after that run has ended. */
export const currentRun = contextVariable<RunScope<RunEvent>>('run');
