import { messageOf } from '../../util/text/message-of';
import { contentTypeOf, framesIn } from './protocols/frames';
import { parseJson } from '../../util/json/parse-json';
import { failedWith, hostedIn, textOf, wordsIn } from './protocols/loose';
import { CUT_STREAM, type Answer, type Bytes, type Protocol } from './protocols/protocol';

/** A response as data, with as much of its body as has come. */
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
  return { ...headOf(response), body: Buffer.concat(chunks), cutBy };
}

export function headOf(response: Response): RawResponse {
  // `fetch` has already decoded the body that these two describe.
  const headers = [...response.headers].filter(([name]) => name !== 'content-encoding' && name !== 'content-length');
  return { status: response.status, headers, body: Buffer.alloc(0) };
}

/** `stream` carries the body, where that is handed over piece by piece. */
export function toResponse({ status, headers, body }: RawResponse, stream?: ReadableStream<Bytes>): Response {
  const init = { status, headers: headers ?? { 'content-type': contentTypeOf(body) } };
  return new Response(stream ?? (body.length === 0 ? null : body), init);
}

/** The library's own "no", by default as HTTP 400, which no SDK retries. AWS looks for the message at the top. */
export function refusal(reason: string, status = 400): RawResponse {
  const message = `agent-scenarios: ${reason}`;
  const body = Buffer.from(
    JSON.stringify({ type: 'error', message, error: { type: 'invalid_request_error', message } }),
  );
  return { status, body, headers: Object.entries({ 'content-type': 'application/json', 'x-should-retry': 'false' }) };
}

export function readAnswer(protocol: Protocol, { status, body, cutBy }: RawResponse): Answer {
  if (status >= 300)
    return failedWith(`HTTP ${status}: ${wordsIn(parseJson(textOf(body)) ?? (textOf(body) || '(no body)'))}`);
  if (cutBy === undefined) return protocol.decode(body);
  const { hosted = [] } = protocol.decode(Buffer.concat(framesIn(body)));
  return { ...failedWith(`${CUT_STREAM} ${causeOf(cutBy)}`), ...hostedIn(hosted) };
}

/** `fetch` says only "fetch failed" or "terminated". The reason is in its cause. */
export function causeOf(error: unknown): string {
  const { cause, errors } = (error ?? {}) as { cause?: unknown; errors?: unknown[] };
  const inner = cause ?? errors?.[0];
  return inner === undefined || inner === error ? messageOf(error) : causeOf(inner);
}
