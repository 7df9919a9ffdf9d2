import { performance } from 'node:perf_hooks';
import type { RunScope } from '../../util/scope/run-scope';
import type { ModelEvent } from './events';
import type { Exchange } from './exchange';
import { ABORTED, hasTimedOut } from './failures';
import type { ModelRequest } from './model-request';
import { framesIn } from './protocols/frames';
import { failedWith } from './protocols/loose';
import { CUT_STREAM, type Answer, type Bytes, type Protocol } from './protocols/protocol';
import { causeOf, readAnswer, toResponse, type RawResponse } from './raw-response';
import type { Ending } from './recording/stored-run';
import { joinChunks, relay, type Chunk, type Stop } from './relay';
import type { Outlet, Served } from './source';

interface Caller {
  serve(wait: Outlet['wait']): Served | Promise<Served>;
  /** A stream has begun. `soFar` brings one and the same answer up to date. */
  onStream(soFar: () => Answer): void;
  /** Called once, and before the agent can learn of the end. */
  onEnd(ending: Ending, answer: Answer): void;
}

/** Takes one request to a model from its source to the last byte of its response, and notes its figures in `exchange`. */
export async function callModel(
  request: ModelRequest,
  exchange: Exchange,
  scope: Pick<RunScope<ModelEvent>, 'emit' | 'track' | 'signal'>,
  caller: Caller,
): Promise<Response> {
  const { protocol, signal, body } = request;
  const answer: Answer = { text: '', calls: [] };
  const started = performance.now();
  const msUntil = (time: number) => Math.max(0, Math.round(time - started - (exchange.waitedMs ?? 0)));
  let served: Served | undefined;

  function wait<T>(turn: Promise<T>): Promise<T> {
    const since = performance.now();
    scope.emit({ kind: 'waiting', change: 1 });
    return turn.finally(() => {
      exchange.waitedMs = (exchange.waitedMs ?? 0) + Math.round(performance.now() - since);
      scope.emit({ kind: 'waiting', change: -1 });
    });
  }
  function report(ending: Ending, read: Answer): void {
    served?.onEnd?.(read);
    exchange.latencyMs = msUntil(performance.now());
    caller.onEnd(ending, Object.assign(answer, read));
  }
  function reportStopped(received: RawResponse, stop: Stop): void {
    const whole = readAnswer(protocol, received);
    // An agent may leave once it has the whole answer, before the connection closes.
    if (whole.error === undefined) return report(received, whole);
    const { error = CUT_STREAM, ...start } = body.stream ? readStart(protocol, received.body) : answer;
    const frames = Buffer.concat(framesIn(received.body));
    const ending: Ending = frames.length > 0 ? { ...received, body: frames, aborted: true } : { aborted: true };
    const isChoice = stop === 'cancelled' ? body.stream : hasTokens(start) && !hasTimedOut(signal);
    if (error === CUT_STREAM && isChoice) exchange.stopped = stop;
    report(ending, exchange.stopped ? start : { ...start, error: error === CUT_STREAM ? ABORTED : error });
  }

  try {
    served = await caller.serve(wait);
  } catch (error) {
    if (signal?.aborted) report({ aborted: true }, failedWith(ABORTED));
    else report({ broken: causeOf(error) }, failedWith(`No response came: ${causeOf(error)}`));
    throw error;
  }
  const { response: head } = served;
  exchange.status = head.status;
  if (served.replayed) exchange.source = 'replay';
  if (!served.rest) {
    report(head, served.answer ?? readAnswer(protocol, head));
    return body.stream || head.cutBy ? relay(served, [signal]).response : toResponse(head);
  }

  let onEnd: () => void;
  void scope.track(new Promise<void>((resolve) => (onEnd = resolve)));
  const { response, chunks } = relay(served, [signal, scope.signal], (whole, stop) => {
    const first = body.stream && firstWithTokens(protocol, chunks);
    if (first) exchange.firstTokenMs = msUntil(first.at);
    if (stop || (whole.cutBy !== undefined && signal?.aborted))
      reportStopped({ ...whole, cutBy: undefined }, stop ?? 'aborted');
    else report(whole, readAnswer(protocol, whole));
    onEnd();
  });
  const soFar = () => {
    const { text, calls } = readStart(protocol, joinChunks(chunks));
    return Object.assign(answer, { text, calls });
  };
  if (body.stream) caller.onStream(soFar);
  return response;
}

const hasTokens = ({ text, calls }: Answer) => text !== '' || calls.length > 0;

function readStart(protocol: Protocol, bytes: Bytes): Answer {
  const frames = framesIn(bytes);
  return frames.length > 0 ? protocol.decode(Buffer.concat(frames)) : { text: '', calls: [] };
}

/** Searches by halves, since reading the answer after each chunk would cost the square of its length. */
function firstWithTokens(protocol: Protocol, chunks: readonly Chunk[]): Chunk | undefined {
  let [low, high] = [0, chunks.length];
  while (low < high) {
    const middle = Math.min((low + high) >> 1, 2 * low + 1);
    if (hasTokens(readStart(protocol, joinChunks(chunks.slice(0, middle + 1))))) high = middle;
    else low = middle + 1;
  }
  return chunks[low];
}
