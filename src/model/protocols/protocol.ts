import type { JsonObject } from '../../json/json';
import type { StreamEvent } from './event-stream';

/** A call as a model asked for it. */
export interface RequestedCall {
  id?: string;
  name: string;
  /** The model's raw text, which may not be valid JSON. */
  args: string;
}

export interface Usage {
  /** All tokens sent, those read from a cache included. */
  input: number;
  output: number;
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
  /** The tools that the provider ran by itself on the way to it. */
  hosted?: string[];
}

/** A message of a request. */
export interface Said {
  role: 'system' | 'user' | 'assistant' | 'tool';
  text: string;
  /** For a tool's result, the call that it answers. */
  callId?: string;
}

/** One of the APIs that models are served over. Readers are tolerant: servers that imitate an API all deviate. */
export interface Protocol {
  name: string;
  recognises(path: string, request: JsonObject): boolean;
  /** The messages in a request, or in any part of one. */
  messagesIn(request: JsonObject): Said[];
  read(body: JsonObject): Answer;
  readStream(events: readonly JsonObject[], done: boolean): Answer;
  /** `id` is unique to this answer. */
  write(answer: Answer, request: JsonObject, id: string): JsonObject;
  writeStream(answer: Answer, request: JsonObject, id: string): StreamEvent[];
}

export const CUT_STREAM = 'The stream ended before the answer was complete.';
