import type { Json, JsonObject } from '../../util/json/json';
import type { Call, Message } from './types';
import type { WireFault } from '../tools/faults';
import type { Withheld } from '../tools/withheld';

/** What is known of a call beyond its public record. */
export interface Attempt {
  number: number;
  name: string;
  /** As sent. */
  args: Json;
  /** As validated, with defaults and coercions. Absent for an invalid call. */
  valid?: { args: unknown; asJson: JsonObject };
  /** How many calls had finished when this one was made. The agent cannot have had a later one's result. */
  finishedBefore: number;
  /** What the user and the agent had said by then. */
  messages: readonly Message[];
  /** The model's id for the call, where the SDK hands it to the tool. */
  callId?: string;
  /** Identifies the model response that asked for the call, where that is known. */
  response?: object;
  /** What the app gave the tool beside its arguments. It is never stored. */
  appContext?: unknown;
  /** Set for one that never reached the world's tool. */
  withheld?: Withheld;
  /** When its tool ran, by the real clock. */
  ranBetween?: readonly [from: number, to: number];
  /** Its tool sent something to another process. */
  leftProcess?: boolean;
  /** It was withheld although its arguments were valid. */
  blocked?: boolean;
  /** Those that requests to services met while it ran. */
  wireFaults?: readonly WireFault[];
  /** Set for one that only the model's traffic shows. */
  observed?: {
    /** All the arguments that its tool has, where its schema says. */
    fields?: readonly string[];
    /** Its result is still to come. */
    isOpen?: boolean;
    /** Its result came by an API that cannot mark an error. */
    isUnmarked?: boolean;
  };
}

export interface LoggedCall extends Attempt {
  record: Call;
}

export type Ending = Pick<Call, 'status'> & Partial<Pick<Call, 'result' | 'error' | 'fault' | 'changes' | 'patches'>>;

export function logged(attempt: Attempt, ending: Ending): LoggedCall {
  const { number, name, args } = attempt;
  return { ...attempt, record: Object.freeze({ number, name, args, changes: [], patches: [], ...ending }) };
}
