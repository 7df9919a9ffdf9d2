// What a world and the gate know of each other.
import type { RunScope } from '../../util/scope/run-scope';
import type { Secrets } from '../../util/text/secrets';
import type { LoggedCall } from '../calls/logged-call';
import type { OwnStore } from '../state/store';
import type { Effect, Policy } from './effect';
import type { WorldEvent } from './events';
import type { Guard } from './guard';

export interface GuardedWorld<Definition> {
  readonly blueprint: Definition;
  readonly scope: RunScope<WorldEvent>;
  readonly data: { readonly folders: string[] };
  readonly secrets: Secrets;
  noteSent(sent: { calls: number[] }): void;
  hasBrokenRule(): boolean;
  callsInProgress(): LoggedCall[];
  onClose(step: () => unknown): void;
}

/** Says what one world's code may do, and fails the world's run for what it was refused. */
export interface WorldGuard {
  /** Stops more than the policy does, by throwing. */
  screen?: (effect: Effect) => void;
  /** Set while a timer is run long before it is due. A routine timer, such as a heartbeat, is refused its writes and fails nothing. */
  earlyTimer?: { describe(): string; isRoutine: boolean };
  /** The run has used a real host or program, which a second run would use again. */
  readonly hasUsedDeclared: boolean;
  /** The guard of a call's tool, or with no call, of the rest of the run's code. `calls` are to be blamed. */
  of(call?: LoggedCall, calls?: readonly LoggedCall[]): Guard;
  /** `hosts` are allowed beside the world's. */
  policy(hosts: readonly string[], effect?: Effect): Policy;
  /** The world's store of that kind, if it has one. */
  database(kind: string): OwnStore['database'];
}
