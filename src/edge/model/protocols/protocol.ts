import type { JsonObject } from '../../../util/json/json';

/** A call as a model asked for it. */
export interface RequestedCall {
  id?: string;
  name: string;
  namespace?: string;
  /** The model's raw text, which may not be valid JSON. */
  args: string;
  /** The tool is a custom one, which takes free text, so `args` is that text and not JSON. */
  isText?: true;
}

/** A call that the provider runs: of one of its own tools, or of an MCP server that it talks to. */
export interface HostedCall extends RequestedCall {
  /** The label of that server, which is empty where the API does not say. */
  server?: string;
  /** The call has not run. If it is approved, the call that runs has the same id. */
  needsApproval?: boolean;
  /** The call began in an earlier answer, which has its real name and arguments. This answer has only its result. */
  isContinued?: true;
  /** How the call ended, by the API's own fields. Absent where the answer does not say. */
  status?: 'ok' | 'failed';
  /** The text of the call's result or error, where the answer has one. */
  output?: string;
}

export interface Usage {
  /** All tokens sent, those read from a cache included. */
  input: number;
  /** Reasoning included. */
  output: number;
  /** The part of `input` that was read from a cache. */
  cachedInput?: number;
}

/** What a model answered, whichever protocol carried it. */
export interface Answer {
  text: string;
  /** The calls that the app has to run. A call of a provider's tool is named for its kind, such as `shell`. */
  calls: RequestedCall[];
  usage?: Usage;
  /** Set where the provider sent an error, or nothing usable, in place of an answer. */
  error?: string;
  /** The answer was stopped at the token limit. */
  truncated?: true;
  hosted?: HostedCall[];
}

/** A message of a request. */
export interface SentMessage {
  role: 'system' | 'user' | 'assistant' | 'tool';
  text: string;
  /** For a tool's result, the call that it answers. */
  callId?: string;
}

export type Bytes = Uint8Array<ArrayBuffer>;

/** An API that models are served over. Readers are tolerant: servers that imitate an API all deviate. */
export interface Protocol {
  /** As recordings and results give it. */
  name: string;
  /** The paths that it is posted to. */
  path: RegExp;
  /** The field of a request that grows with the conversation. */
  conversation: string;
  /** The API gives no answer to a conversation, and so takes no step of a script. */
  isAside?: true;
  /** The API takes no tokens. */
  isFree?: true;
  /** The API has requests other than POST. */
  anyMethod?: true;
  /** How the API frames its streams, if not as server-sent events. */
  framing?: 'aws' | 'json lines';
  /** All of a request that a replay must compare, with its `model` and `stream`, or `undefined` if it asks no model. */
  readRequest(body: JsonObject, url: URL, headers: Headers, method: string): JsonObject | undefined;
  /** A request without what an SDK makes up anew each time. */
  steady?(request: JsonObject): JsonObject;
  /** Whether the server holds the conversation so far, so that the request has only what is new. */
  continues?(request: JsonObject): boolean;
  /** The messages in a request, or in any part of one. */
  messagesIn(request: JsonObject): SentMessage[];
  /** The names of the tools that a request lists, or that its conversation adds. A server may remember more. */
  toolsIn(request: JsonObject): string[];
  /** Reads the body of a successful response. */
  decode(bytes: Bytes): Answer;
  /** The body that a server would send for this answer. `id` is unique to it. */
  encode(answer: Answer, request: JsonObject, id: string): Bytes;
}

export const CUT_STREAM = 'The stream ended before the answer was complete.';
