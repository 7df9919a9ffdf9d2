import type { Json, JsonObject } from '../../util/json/json';

/** A read of a service that goes to the real host. */
export interface ForwardedRead {
  method: string;
  url: string;
  operation?: string;
  body: Json;
}

/** All that the app gets of the answer, and that a recording keeps. */
export interface ReadAnswer {
  status: number;
  type?: string;
  /** Where the next page, or the thing itself, is. */
  link?: string;
  location?: string;
  text?: string;
  base64?: string;
  /** The answer is a stream that has not ended, and `text` is what has come so far. */
  stream?: 'open';
}

/** As a recording has it. */
export interface StoredRead {
  request: JsonObject;
  response: ReadAnswer;
}

/** Answers such a read, by `send` or from a recording. */
export type Forward = (read: ForwardedRead, send: () => Promise<ReadAnswer>) => Promise<ReadAnswer>;
