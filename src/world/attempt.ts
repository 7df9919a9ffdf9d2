import type { Json, JsonObject } from '../json/json';
import type { Call, Message } from './types';
import type { Withheld } from './tools/withheld';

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
}

export interface LoggedCall extends Attempt {
  record: Call;
}
