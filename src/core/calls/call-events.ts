// The raw facts about calls. Whoever sees one appends it to the world's log, and concludes nothing from it.
import type { Json, JsonObject } from '../../util/json/json';
import type { WireFault } from '../tools/faults';
import type { Call, Message } from '../world/types';
import type { SdkReport } from './sdk-report';

/** What a source knows about which call it means. Any of it may be missing. */
export interface CallReference {
  callId?: string;
  /** The world's name for the tool if the world has that tool, and otherwise the model's. */
  name?: string;
  args?: Json;
}

/** A call's arguments as its tool is to get them, with the schema's defaults and coercions. */
export interface ValidArguments {
  args: unknown;
  /** A copy, taken before the tool could change them. */
  asJson: JsonObject;
  /** The copy has lost nothing, as it would of a Date that a schema's transform has made. */
  isJson?: boolean;
}

/** A model's answer asks for a call. While an answer streams, a later event for the same position replaces this one. */
export interface Asked extends CallReference {
  kind: 'asked';
  name: string;
  args: Json;
  /** The name that the model used, where the world's differs. */
  spokenName?: string;
  /** The tool's name without its namespace, if no tool is offered under just that name. */
  alias?: string;
  /** Why the arguments cannot be read. */
  problem?: string;
  /** Stands for the answer. */
  answer: object;
  position: number;
  isOffered: boolean;
  /** The answer is still streaming, and the arguments may be yet to come. */
  isPartial?: boolean;
}

/** A request tells the model the result of a call. */
export interface SentBack extends CallReference {
  kind: 'sent-back';
  text: string;
  /** The API's own mark, where it has one and the app has set it. */
  mark?: 'ok' | 'failed' | 'denied';
  /** The request ends in results, and this is among them. */
  isLatest: boolean;
  /** How many results of such a call the run has sent back, this one included. It is 0 for a result from before the run. */
  occurrence: number;
}

/** An SDK's listener, the app's stream or a provider tells of a call. */
export interface Reported extends CallReference {
  kind: 'reported';
  name: string;
  report: SdkReport;
  /** False if the model was offered no tool of this name, which may then be the SDK's own for one that it was offered. */
  isOffered?: boolean;
  /** Stands for the answer in which a provider tells of a call that it ran. */
  answer?: object;
}

/** A call has reached one of the world's tools. */
export interface Arrived extends CallReference {
  kind: 'arrived';
  name: string;
  args: Json;
  /** What the app gave the tool beside its arguments. It is never stored. */
  appContext?: unknown;
}

/** The world's schema has checked a call's arguments. A call that has arrived and is valid starts now. */
export interface Checked {
  kind: 'checked';
  call: Arrived | Asked;
  valid?: ValidArguments;
  problem?: string;
}

/** A tool of the world's has returned or thrown, or a fault has taken the place of that. */
export interface Ended extends Pick<Call, 'result' | 'error' | 'fault'> {
  kind: 'ended';
  call: Arrived;
}

/** A fault has changed what the model is told of a call that the app made by itself. */
export interface Retold {
  kind: 'retold';
  call: number;
  text: string;
  isError: boolean;
}

/** The state has changed. `calls` are the numbers of all calls that may have done it. */
export interface Wrote extends Pick<Call, 'changes' | 'patches'> {
  kind: 'wrote';
  calls: readonly number[];
  state: JsonObject;
}

/** Something went to another process, or a request to a service met a fault, during these calls. */
export interface Sent {
  kind: 'sent';
  calls: readonly number[];
  wireFault?: WireFault;
}

export type CallEvent =
  | Asked
  | SentBack
  | Reported
  | Arrived
  | Checked
  | Ended
  | Retold
  | Wrote
  | Sent
  /** A request leaves for the model, so the calls whose results it holds are over. */
  | { kind: 'requested' }
  /** An answer has broken off, so the agent is not expected to make its calls. */
  | { kind: 'answer-failed'; answer: object }
  /** An SDK has read the very object that `realTools` has connected under this name. */
  | { kind: 'connected'; name: string }
  | { kind: 'message'; message: Message }
  /** No further call will arrive. */
  | { kind: 'closed' };

/** `time` is by the real clock. */
export type CallLog = readonly { event: CallEvent; time: number }[];
