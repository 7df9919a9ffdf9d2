import type { JsonObject } from '../../util/json/json';
import type { StoredRead } from '../../core/world/reads';
import type { ModelRequest } from './model-request';
import type { Answer, Bytes } from './protocols/protocol';
import type { RawResponse } from './raw-response';

export interface Served {
  response: RawResponse;
  /** The part of the body that is still to come. */
  rest?: ReadableStream<Bytes>;
  /** Where the source knows it better than the response can say. */
  answer?: Answer;
  /** From a source that also asks the provider. */
  replayed?: true;
  /** To be called once the body has ended, in whatever way. */
  onEnd?(answer: Answer): void;
}

/** What a source may do with a request. */
export interface Outlet {
  /** `onLeaving` is called if no mock of the test's own answers it, and stops it by throwing. */
  send(onLeaving?: () => void): Promise<Response>;
  /** Tells the run that the request waits for its turn, until `turn` settles. */
  wait<T>(turn: Promise<T>): Promise<T>;
}

/** Where a run's answers come from: a provider or a recording. A script comes before either. */
export interface Source {
  /** No request reaches a provider, so none needs a key. */
  readonly offline: boolean;
  /** Another body to send in place of the app's. */
  rewrite?(request: ModelRequest): JsonObject | undefined;
  serve(request: ModelRequest, outlet: Outlet): Served | Promise<Served>;
  /** A model request that could not be served was kept from going out. */
  noteUnserved?(reason: string): void;
  /** Set where reads of real services are answered from a recording too. */
  readonly recordedReads?: readonly StoredRead[];
  /** Why the run cannot be judged, whatever became of its last request. */
  error?(): string | undefined;
}
