import type { Json } from '../../util/json/json';
import type { Doubt } from '../../util/text/doubt';
import type { SdkReport } from '../calls/sdk-report';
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
  /** Work that was left going has written, or one of its timers has thrown. */
  | { kind: 'late-write'; message: string }
  /** A call that came after the world had closed. It did not run. */
  | { kind: 'late'; name: string; args: Json; violations: Violation[] };

export type WorldEvent =
  | { kind: 'failure'; failure: WorldFailure }
  | { kind: 'doubt'; doubt: Doubt }
  /** Shown if the run does not pass. */
  | { kind: 'note'; text: string }
  /** The table of calls is growing to this many. If a listener closes the world, a call that is arriving is refused. */
  | { kind: 'call'; number: number }
  /** A call has arrived that the model was not seen to ask for. */
  | { kind: 'unasked'; name: string; args: Json }
  /** The user or the agent has spoken. */
  | { kind: 'message'; message: Message }
  | { kind: 'reported'; report: SdkReport }
  /** An SDK has read the very object that `realTools` has connected under this name. */
  | { kind: 'connected'; name: string };
