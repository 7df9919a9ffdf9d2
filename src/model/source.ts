import type { ModelRequest } from './model-request';
import type { Answer } from './protocols/protocol';
import type { RawResponse } from './raw-response';

export interface Served {
  response: RawResponse;
  /** Where the source knows it better than the response can say. */
  answer?: Answer;
}

/** Where a run's answers come from: a provider or a recording. A script comes before either. */
export interface Source {
  /** No request reaches a provider, so none needs a key. */
  readonly offline: boolean;
  serve(request: ModelRequest, send: () => Promise<Response>): Served | Promise<Served>;
  /** Why the run cannot be judged, whatever became of its last request. */
  error?(): string | undefined;
}
