import { isRecord } from '../json/json';
import { messageOf } from '../text/message-of';
import { isEventStream, parseEvents } from './protocols/event-stream';
import { parseJson, recordIn, wordsIn } from './protocols/loose';
import { CUT_STREAM, type Answer, type Protocol } from './protocols/protocol';

/**
 * A response that has been read to its end. A stream is read whole before the agent sees any of it, so that each call
 * is known before it is made, and so that a live run and its replay behave alike.
 */
export interface RawResponse {
  status: number;
  headers?: [string, string][];
  body: string;
  /** What broke the connection while the body was being read. */
  cutBy?: unknown;
}

export async function readWhole(response: Response): Promise<RawResponse> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let cutBy: unknown;
  try {
    for await (const chunk of response.body ?? []) chunks.push(chunk as Uint8Array<ArrayBuffer>);
  } catch (error) {
    cutBy = error;
  }
  // `fetch` has already decoded the body that these two describe.
  const headers = [...response.headers].filter(([name]) => name !== 'content-encoding' && name !== 'content-length');
  return { status: response.status, headers, body: await new Blob(chunks).text(), cutBy };
}

export function toResponse({ status, headers, body, cutBy }: RawResponse): Response {
  const init = {
    status,
    headers: headers ?? { 'content-type': isEventStream(body) ? 'text/event-stream' : 'application/json' },
  };
  if (cutBy === undefined) return new Response(body === '' ? null : body, init);
  const stream = new ReadableStream<Uint8Array>({
    start: (controller) => controller.enqueue(Buffer.from(body)),
    pull: (controller) => controller.error(cutBy),
  });
  return new Response(stream, init);
}

/** The library's own "no", as HTTP 400, which no SDK retries. */
export function refusal(message: string): RawResponse {
  const error = { type: 'invalid_request_error', message: `agent-scenarios: ${message}` };
  return { status: 400, body: JSON.stringify({ type: 'error', error }) };
}

export function readAnswer(protocol: Protocol, { status, body, cutBy }: RawResponse): Answer {
  const failed = (error: string): Answer => ({ text: '', calls: [], error });
  if (status >= 300) return failed(`HTTP ${status}: ${wordsIn(parseJson(body) ?? (body || '(no body)'))}`);
  if (cutBy !== undefined) return failed(`${CUT_STREAM} ${causeOf(cutBy)}`);
  // By the body, since servers answer a request for a stream with plain JSON, and mislabel both.
  if (isEventStream(body)) {
    const events = parseEvents(body);
    const broken = events.find(({ data }) => data.startsWith('{') && parseJson(data) === undefined);
    if (broken) return failed(`The stream holds an event that is cut off or is not JSON: ${broken.data}`);
    const payloads = events.map(({ event, data }) => {
      const payload = parseJson(data);
      return event === 'error' || recordIn(payload).object === 'error' ? { error: payload ?? data } : payload;
    });
    return protocol.readStream(
      payloads.filter((payload) => isRecord(payload)),
      events.some(({ data }) => data.trim() === '[DONE]'),
    );
  }
  const parsed = parseJson(body);
  return isRecord(parsed) ? protocol.read(parsed) : failed(`The response is not a JSON object: ${body || '(empty)'}`);
}

/** `fetch` says only "fetch failed" or "terminated". The reason is in its cause. */
export function causeOf(error: unknown): string {
  const { cause, errors } = Object(error) as { cause?: unknown; errors?: unknown[] };
  const inner = cause ?? errors?.[0];
  return inner === undefined || inner === error ? messageOf(error) : causeOf(inner);
}
