import { performance } from 'node:perf_hooks';
import { framesIn } from './protocols/frames';
import type { Bytes } from './protocols/protocol';
import { toResponse, type RawResponse } from './raw-response';
import type { Served } from './source';

/** The agent cancels a body that it has no more use for. An abort may be its doing too, or that of a time limit. */
export type Stop = 'cancelled' | 'aborted';

/** A piece of a body, and when it came. */
export type Chunk = { bytes: Bytes; at: number };

export const joinChunks = (chunks: readonly Chunk[]): Bytes => Buffer.concat(chunks.map(({ bytes }) => bytes));

/**
 * Hands a body to the agent as it comes, and keeps it in `chunks`. The relay reads ahead of the agent, so that a request
 * holds no place at the provider while a tool runs. If there is a `rest`, `onEnd` is called once, and before the agent
 * can learn of the end.
 */
export function relay(
  { response: head, rest }: Served,
  signals: readonly (AbortSignal | undefined)[],
  onEnd?: (whole: RawResponse, stop?: Stop) => void,
): { response: Response; chunks: readonly Chunk[] } {
  const chunks = piecesOf(head.body).map((bytes) => ({ bytes, at: performance.now() }));
  const reader = rest?.getReader();
  let ending = rest ? undefined : { cutBy: head.cutBy };
  let handedOn = 0;
  let wake: (() => void) | undefined;
  let toAgent: ReadableStreamDefaultController<Bytes>;
  const forget = () => signals.forEach((signal) => signal?.removeEventListener('abort', abort));

  function end(cutBy?: unknown, stop?: Stop): void {
    if (stop) forget();
    if (ending) return;
    ending = { cutBy };
    if (stop) reader?.cancel().catch(() => {});
    else wake?.();
    onEnd?.({ ...head, body: joinChunks(chunks), cutBy }, stop);
  }
  function abort(): void {
    end(undefined, 'aborted');
    toAgent.error(signals.find((signal) => signal?.aborted)?.reason);
  }
  async function readAhead(): Promise<void> {
    for (let next; (next = await reader?.read()) && !next.done && !ending;) {
      if (next.value.length === 0) continue;
      chunks.push({ bytes: next.value, at: performance.now() });
      wake?.();
    }
    end();
  }
  async function pull(): Promise<void> {
    if (handedOn === chunks.length && !ending) await new Promise<void>((resolve) => (wake = resolve));
    const chunk = chunks[handedOn++];
    if (chunk) return toAgent.enqueue(chunk.bytes);
    forget();
    if (ending?.cutBy === undefined) toAgent.close();
    else toAgent.error(ending.cutBy);
  }

  const stream = new ReadableStream<Bytes>(
    { start: (controller) => (toAgent = controller), pull, cancel: () => end(undefined, 'cancelled') },
    { highWaterMark: 0 },
  );
  for (const signal of signals) signal?.addEventListener('abort', abort);
  if (signals.some((signal) => signal?.aborted)) queueMicrotask(abort);
  else readAhead().catch(end);
  return { response: toResponse(head, stream), chunks };
}

/** An event at a time, so that an agent can stop between any two, as it could live. */
function piecesOf(body: Bytes): Bytes[] {
  const frames = framesIn(body);
  const rest = body.subarray(frames.reduce((length, frame) => length + frame.length, 0));
  return rest.length > 0 ? [...frames, rest] : frames;
}
