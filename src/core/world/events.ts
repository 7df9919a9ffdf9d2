import type { Json } from '../../util/json/json';
import type { Doubt } from '../../util/text/doubt';
import type { Attempt } from './attempt';
import type { Message, Violation } from './types';

/** What fails the run or the test that a world belongs to. */
export type WorldFailure =
  | Violation
  /** In the test's own code. A predicate's leaves a rule with no answer, and a tool's also reaches its caller. */
  | { kind: 'predicate-mistake' | 'tool-mistake'; message: string; call: number }
  /** The gate has stopped an effect. `calls` are those that may have tried it. */
  | { kind: 'refused'; message: string; calls: number[] }
  /** Real code tried what a store cannot show, or what must not happen in a test. */
  | { kind: 'setup-mistake'; message: string; call?: number }
  /** A call that came after the world had closed. It did not run. */
  | { kind: 'late'; name: string; args: Json; violations: Violation[] };

export type WorldEvent =
  | { kind: 'failure'; failure: WorldFailure }
  | { kind: 'warning'; message: Doubt }
  /** Shown if the run does not pass. */
  | { kind: 'note'; text: string }
  /** A call has arrived. If a listener closes the world, it is refused. */
  | { kind: 'call'; attempt: Attempt }
  /** The user or the agent has spoken. */
  | { kind: 'message'; message: Message };
