import type { JsonObject } from '../json/json';

/** A call as a model asked for it. */
export interface RequestedCall {
  name: string;
  /** The model's raw text, which may not be valid JSON. */
  args: string;
}

/** What a model answered, whichever protocol carried it. */
export interface Answer {
  text: string;
  calls: RequestedCall[];
  /** Set where the provider sent an error, or nothing usable, in place of an answer. */
  error?: string;
}

/** One of the APIs that models are served over. */
export interface Protocol {
  recognises(path: string, request: JsonObject): boolean;
  read(body: string): Answer;
  /** The body of a response that gives this answer, the `turn`th of its run. */
  write(answer: Answer, request: JsonObject, turn: number): string;
}
