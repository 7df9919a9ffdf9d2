import { executionAsyncResource } from 'node:async_hooks';
import { performance } from 'node:perf_hooks';
import type { RunScope } from '../../util/scope/run-scope';
import type { ModelEvent } from './events';
import type { Exchange } from './exchange';
import type { ModelRequest } from './model-request';
import { framesIn } from './protocols/frames';
import { CUT_STREAM, type Answer, type Bytes } from './protocols/protocol';
import { causeOf, readAnswer, toResponse, type RawResponse } from './raw-response';
import type { Ending } from './recording/stored-run';
import { Relay, type Stop } from './relay';
import type { Outlet, Served } from './source';

export const ABORTED = "It was aborted before its answer came, by the client's time limit or by the agent.";

/** How a request ended. */
export interface Outcome {
  ending: Ending;
  answer: Answer;
  figures: Pick<Exchange, 'status' | 'latencyMs' | 'waitedMs' | 'firstTokenMs' | 'source'>;
  /** Set where the agent took only the start of a stream. */
  stop?: Stop;
}

interface Listener {
  /** A stream has begun. `soFar` brings one and the same answer up to date. */
  onStream(soFar: () => Answer): void;
  /** It is called once, and before the agent can learn of the end. */
  onOutcome(outcome: Outcome): void;
}

/** One request to a model, from its source to the last byte of its response. */
export class ModelCall {
  private readonly answer: Answer = { text: '', calls: [] };
  private readonly started = performance.now();
  private waitedMs = 0;

  constructor(
    private readonly request: ModelRequest,
    private readonly scope: Pick<RunScope<ModelEvent>, 'emit' | 'track' | 'signal'>,
    private readonly listener: Listener,
  ) {}

  async make(serve: (outlet: Outlet) => Served | Promise<Served>, send: Outlet['send']): Promise<Response> {
    const { protocol, signal, body } = this.request;
    let served: Served;
    try {
      served = await serve({ send, wait: () => this.wait() });
    } catch (error) {
      const broken = signal?.aborted ? undefined : causeOf(error);
      const failure = { ...this.answer, error: broken === undefined ? ABORTED : `No response came: ${broken}` };
      this.report(broken === undefined ? { aborted: true } : { broken }, failure);
      throw error;
    }
    const { response, rest, answer } = served;
    if (!rest) {
      this.report(response, answer ?? readAnswer(protocol, response), served);
      return body.stream || response.cutBy ? new Relay(response, undefined, [signal]).response : toResponse(response);
    }

    let onEnd: () => void;
    void this.scope.track(new Promise<void>((resolve) => (onEnd = resolve)));
    const relay: Relay = new Relay(response, rest, [signal, this.scope.signal], (whole, stop) => {
      this.end(served, whole, stop ?? (whole.cutBy !== undefined && signal?.aborted ? 'aborted' : undefined), relay);
      onEnd();
    });
    if (body.stream) this.listener.onStream(() => this.update(this.readStart(relay.received)));
    return relay.response;
  }

  private wait(): () => void {
    const since = performance.now();
    this.scope.emit({ kind: 'waiting', change: 1 });
    return () => {
      this.waitedMs += performance.now() - since;
      this.scope.emit({ kind: 'waiting', change: -1 });
    };
  }

  private end(served: Served, whole: RawResponse, stop: Stop | undefined, relay: Relay): void {
    const { protocol, body, signal } = this.request;
    const more = { ...served, firstTokenMs: body.stream ? this.firstToken(whole.body, relay) : undefined };
    const received = stop ? { ...whole, cutBy: undefined } : whole;
    const answer = readAnswer(protocol, received);
    // An agent may leave once it has the whole answer, before the connection closes.
    if (!stop || answer.error === undefined) return this.report(received, answer, more);

    const { error = CUT_STREAM, ...start } = body.stream ? this.readStart(whole.body) : this.answer;
    const isChoice = stop === 'cancelled' ? body.stream : hasTokens(start) && !hasTimedOut(signal);
    const frames = Buffer.concat(framesIn(whole.body));
    const ending: Ending = frames.length > 0 ? { ...received, body: frames, aborted: true } : { aborted: true };
    if (error === CUT_STREAM && isChoice) this.report(ending, start, { ...more, stop });
    else this.report(ending, { ...start, error: error === CUT_STREAM ? ABORTED : error }, more);
  }

  private readStart(bytes: Bytes): Answer {
    const frames = framesIn(bytes);
    return frames.length > 0 ? this.request.protocol.decode(Buffer.concat(frames)) : { text: '', calls: [] };
  }

  /** By halves, since reading the answer after each chunk would cost the square of its length. */
  private firstToken(body: Bytes, { arrivals }: Relay): number | undefined {
    const hasBegun = (at: number) => hasTokens(this.readStart(body.subarray(0, arrivals[at]?.bytes)));
    let [low, high] = [0, arrivals.length];
    while (low < high) {
      const middle = Math.min((low + high) >> 1, 2 * low + 1);
      if (hasBegun(middle)) high = middle;
      else low = middle + 1;
    }
    const arrival = arrivals[low];
    return arrival && this.msUntil(arrival.at);
  }

  private msUntil(time: number): number {
    return Math.max(0, Math.round(time - this.started - this.waitedMs));
  }

  private update({ text, calls }: Answer): Answer {
    return Object.assign(this.answer, { text, calls });
  }

  private report(ending: Ending, answer: Answer, more: Partial<Served> & { stop?: Stop; firstTokenMs?: number } = {}) {
    const { response, stop, firstTokenMs } = more;
    more.onEnd?.(answer);
    const figures = {
      ...(response && { status: response.status }),
      latencyMs: this.msUntil(performance.now()),
      ...(more.replayed && { source: 'replay' as const }),
      ...(firstTokenMs !== undefined && { firstTokenMs }),
      ...(this.waitedMs > 0 && { waitedMs: Math.round(this.waitedMs) }),
    };
    this.listener.onOutcome({ ending, answer: Object.assign(this.answer, answer), figures, stop });
  }
}

const hasTokens = ({ text, calls }: Answer) => text !== '' || calls.length > 0;

/** By `AbortSignal.timeout()`, which is never the agent's choice. */
export function hasTimedOut(signal: AbortSignal | undefined): boolean {
  return (signal?.reason as Partial<Error> | undefined)?.name === 'TimeoutError';
}

/** Gives a function that stops watching, and tells whether a timer's own callback aborted it, as a client's time limit does. */
export function watchAbort(signal: AbortSignal | undefined): () => boolean {
  let byTimer = false;
  // Listeners run within the call of abort(). Of Node's resources, only a timer can be refreshed.
  const listen = () => void (byTimer = 'refresh' in executionAsyncResource());
  signal?.addEventListener('abort', listen);
  return () => (signal?.removeEventListener('abort', listen), byTimer);
}
