import type { JsonObject } from '../../../util/json/json';

/** A call as a model asked for it. */
export interface RequestedCall {
  id?: string;
  name: string;
  namespace?: string;
  /** The model's raw text, which may not be valid JSON. */
  args: string;
}

/** A call of one of the provider's own tools, or of an MCP server that the provider talks to. */
export interface HostedCall extends RequestedCall {
  /** The label of that server, which is empty where the API does not say. */
  server?: string;
  /** It has not run. If it does, that call has the same id. */
  needsApproval?: boolean;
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
  calls: RequestedCall[];
  usage?: Usage;
  /** Set where the provider sent an error, or nothing usable, in place of an answer. */
  error?: string;
  /** It was stopped at the token limit. */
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

/** One of the APIs that models are served over. Readers are tolerant: servers that imitate an API all deviate. */
export interface Protocol {
  /** As recordings and results give it. */
  name: string;
  /** The paths that it is posted to. */
  path: RegExp;
  /** The field of a request that grows with the conversation. */
  conversation: string;
  /** It gives no answer to a conversation, and so takes no step of a script. */
  isAside?: true;
  /** It takes no tokens. */
  isFree?: true;
  /** It has requests other than POST. */
  anyMethod?: true;
  /** Its streams are in AWS's binary frames. */
  awsFrames?: true;
  /** Its streams are lines of JSON. */
  jsonLines?: true;
  /** All of a request that a replay must compare, with its `model` and `stream`, or `undefined` if it asks no model. */
  readRequest(body: JsonObject, url: URL, headers: Headers, method: string): JsonObject | undefined;
  /** A request without what an SDK makes up anew each time. */
  steady?(request: JsonObject): JsonObject;
  /** The messages in a request, or in any part of one. */
  messagesIn(request: JsonObject): SentMessage[];
  toolsIn(request: JsonObject): string[];
  /** Reads the body of a successful response. */
  decode(bytes: Bytes): Answer;
  /** The body that a server would send for this answer. `id` is unique to it. */
  encode(answer: Answer, request: JsonObject, id: string): Bytes;
}

export const CUT_STREAM = 'The stream ended before the answer was complete.';
