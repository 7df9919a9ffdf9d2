import { performance } from 'node:perf_hooks';
import type { UnderlyingSource } from 'node:stream/web';
import { contentTypeOf, framesIn } from './protocols/frames';
import type { Bytes } from './protocols/protocol';
import type { RawResponse } from './raw-response';

/** The agent cancels a body that it has no more use for. An abort may be its doing too, or that of a time limit. */
export type Stop = 'cancelled' | 'aborted';

/**
 * Hands a body to the agent as it comes, and keeps a copy. It reads ahead of the agent, so that a request holds no
 * place at the provider while a tool runs.
 */
export class Relay {
  /** How many bytes had come by when. */
  readonly arrivals: { bytes: number; at: number }[] = [];
  readonly response: Response;
  private readonly chunks: Bytes[] = [];
  private readonly unread: Bytes[];
  private readonly reader: ReadableStreamDefaultReader<Bytes> | undefined;
  private ending: { cutBy?: unknown } | undefined;
  private wake: (() => void) | undefined;

  /** `onEnd` is called once, and before the agent can learn of the end. With no `rest`, all of the body is there. */
  constructor(
    private readonly head: RawResponse,
    rest: ReadableStream<Bytes> | undefined,
    signals: readonly (AbortSignal | undefined)[],
    private readonly onEnd?: (whole: RawResponse, stop?: Stop) => void,
  ) {
    const { status, headers, body, cutBy } = head;
    this.unread = piecesOf(body);
    this.keep(body);
    this.reader = rest?.getReader();
    if (!rest) this.ending = { cutBy };

    let abort = () => {};
    const forget = () => signals.forEach((signal) => signal?.removeEventListener('abort', abort));
    const source: UnderlyingSource<Bytes> = {
      start: (controller) => {
        abort = () => {
          const reason: unknown = signals.find((signal) => signal?.aborted)?.reason;
          this.end({}, 'aborted');
          forget();
          controller.error(reason);
        };
      },
      pull: async (controller) => {
        if (this.unread.length === 0 && !this.ending) await new Promise<void>((resolve) => (this.wake = resolve));
        const chunk = this.unread.shift();
        if (chunk) return controller.enqueue(chunk);
        forget();
        if (this.ending?.cutBy === undefined) controller.close();
        else controller.error(this.ending.cutBy);
      },
      cancel: () => {
        forget();
        this.end({}, 'cancelled');
      },
    };
    const stream = new ReadableStream(source, { highWaterMark: 0 });
    this.response = new Response(stream, { status, headers: headers ?? { 'content-type': contentTypeOf(body) } });
    for (const signal of signals) signal?.addEventListener('abort', abort);
    if (signals.some((signal) => signal?.aborted)) queueMicrotask(abort);
    else void this.readAhead();
  }

  /** All that has come. */
  get received(): Bytes {
    return Buffer.concat(this.chunks);
  }

  private async readAhead(): Promise<void> {
    try {
      for (let next; (next = await this.reader?.read()) && !next.done && !this.ending;) {
        if (next.value.length === 0) continue;
        this.keep(next.value);
        this.unread.push(next.value);
        this.wake?.();
      }
      this.end({});
    } catch (cutBy) {
      this.end({ cutBy });
    }
  }

  private keep(chunk: Bytes): void {
    this.chunks.push(chunk);
    this.arrivals.push({ bytes: (this.arrivals.at(-1)?.bytes ?? 0) + chunk.length, at: performance.now() });
  }

  private end(ending: { cutBy?: unknown }, stop?: Stop): void {
    if (this.ending) return;
    this.ending = ending;
    if (stop) this.reader?.cancel().catch(() => {});
    else this.wake?.();
    this.onEnd?.({ ...this.head, body: this.received, ...ending }, stop);
  }
}

/** An event at a time, so that an agent can stop between any two, as it could live. */
function piecesOf(body: Bytes): Bytes[] {
  const frames = framesIn(body);
  const rest = body.subarray(frames.reduce((length, frame) => length + frame.length, 0));
  return rest.length > 0 ? [...frames, rest] : frames;
}
