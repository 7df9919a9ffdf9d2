import { messageOf } from '../text/message-of';
import { isEventStream } from './protocols/event-stream';
import { failedWith, parseJson, textOf, wordsIn } from './protocols/loose';
import { CUT_STREAM, type Answer, type Bytes, type Protocol } from './protocols/protocol';

/**
 * A response that has been read to its end. A stream is read whole before the agent sees any of it, so that each call
 * is known before it is made, and so that a live run and its replay behave alike.
 */
export interface RawResponse {
  status: number;
  headers?: [string, string][];
  body: Bytes;
  /** What broke the connection while the body was being read. */
  cutBy?: unknown;
}

export async function readWhole(response: Response): Promise<RawResponse> {
  const chunks: Bytes[] = [];
  let cutBy: unknown;
  try {
    for await (const chunk of response.body ?? []) chunks.push(chunk as Bytes);
  } catch (error) {
    cutBy = error;
  }
  // `fetch` has already decoded the body that these two describe.
  const headers = [...response.headers].filter(([name]) => name !== 'content-encoding' && name !== 'content-length');
  return { status: response.status, headers, body: Buffer.concat(chunks), cutBy };
}

export function toResponse({ status, headers, body, cutBy }: RawResponse): Response {
  const init = {
    status,
    headers: headers ?? { 'content-type': isEventStream(textOf(body)) ? 'text/event-stream' : 'application/json' },
  };
  if (cutBy === undefined) return new Response(body.length === 0 ? null : body, init);
  const stream = new ReadableStream<Uint8Array>({
    start: (controller) => controller.enqueue(body),
    pull: (controller) => controller.error(cutBy),
  });
  return new Response(stream, init);
}

/** The library's own "no", as HTTP 400, which no SDK retries. */
export function refusal(message: string): RawResponse {
  const error = { type: 'invalid_request_error', message: `agent-scenarios: ${message}` };
  return { status: 400, body: Buffer.from(JSON.stringify({ type: 'error', error })) };
}

export function readAnswer(protocol: Protocol, { status, body, cutBy }: RawResponse): Answer {
  const text = status >= 300 ? textOf(body) : undefined;
  if (text !== undefined) return failedWith(`HTTP ${status}: ${wordsIn(parseJson(text) ?? (text || '(no body)'))}`);
  return cutBy === undefined ? protocol.decode(body) : failedWith(`${CUT_STREAM} ${causeOf(cutBy)}`);
}

/** `fetch` says only "fetch failed" or "terminated". The reason is in its cause. */
export function causeOf(error: unknown): string {
  const { cause, errors } = Object(error) as { cause?: unknown; errors?: unknown[] };
  const inner = cause ?? errors?.[0];
  return inner === undefined || inner === error ? messageOf(error) : causeOf(inner);
}
