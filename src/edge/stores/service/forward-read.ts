import { isUtf8 } from 'node:buffer';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { unguarded } from '../../../core/world/guard';
import { isDirect } from '../../services';
import type { Forward, ReadAnswer } from '../../../core/world/reads';
import { chunksOf, readBytes } from './read-bytes';
import type { ServiceRequest } from './read-request';

/** What a forwarded read needs of its world. */
export interface Forwarder {
  forward: Forward;
  secrets?: { learn(data: unknown): void };
}

/** The types of the answers that may stay open. */
const STREAM = /^(text\/event-stream|application\/(x-)?ndjson)/i;

/** Gives the real host's answer to a read, or the recorded one. */
export async function forwardRead(request: ServiceRequest, setting: Forwarder, signal: AbortSignal): Promise<Response> {
  const { method, path, operation, query, body } = request.sent;
  const search = new URLSearchParams(
    Object.entries(query).flatMap(([name, values]) => [values].flat().map((value): [string, string] => [name, value])),
  );
  const url = `${request.url.origin}${path}${search.size > 0 ? `?${search}` : ''}`;
  let live: ReadableStream<Uint8Array> | undefined;
  async function ask(): Promise<ReadAnswer> {
    const { response, end } = await isDirect().run(true, () => unguarded(() => send(request, signal)));
    const answer = headOf(response);
    const what = `The answer to ${method} ${request.url.host}${path}`;
    if (STREAM.test(answer.type ?? '')) {
      live = relay(chunksOf(response, what), answer, end, (text) => setting.secrets?.learn(text));
      return answer;
    }
    const content = await readBytes(response, what).finally(end);
    return { ...answer, ...(isUtf8(content) ? { text: content.toString() } : { base64: content.toString('base64') }) };
  }
  const read = { method, url, ...(operation !== undefined && { operation }), body };
  const answer = await setting.forward(read, ask);
  const { status, type, link, location } = answer;
  const headers = Object.entries({ 'content-type': type, link, location }).filter(([, value]) => value !== undefined);
  return new Response(live ?? contentOf(answer), { status, headers: headers as [string, string][] });
}

function contentOf({ text, base64, stream }: ReadAnswer) {
  const content = Buffer.from(text ?? base64 ?? '', text === undefined ? 'base64' : 'utf8');
  if (stream) return new ReadableStream<Uint8Array>({ start: (open) => open.enqueue(content) });
  return content.length > 0 ? content : null;
}

/** On a connection of its own, which no request of the app's can come to share. */
async function send({ url, headers, bytes, sent: { method } }: ServiceRequest, signal: AbortSignal) {
  const { request } = process.getBuiltinModule(url.protocol === 'https:' ? 'node:https' : 'node:http');
  const passedOn = [...headers].filter(([name]) => !/^(accept-encoding|connection|transfer-encoding)$/.test(name));
  const outgoing = request(url, { method, headers: Object.fromEntries(passedOn), agent: false, signal });
  const [response] = (await once(outgoing.end(bytes), 'response')) as [IncomingMessage];
  outgoing.on('error', () => {});
  return { response, end: (): void => void outgoing.destroy() };
}

function headOf({ statusCode = 502, headers: { 'content-type': type, link, location } }: IncomingMessage): ReadAnswer {
  return {
    status: statusCode,
    ...(type !== undefined && { type }),
    ...(link !== undefined && { link: String(link) }),
    ...(location !== undefined && { location }),
  };
}

/** Passes a stream on as it comes, and adds it to the `answer` that is to be recorded. */
function relay(chunks: AsyncGenerator<Buffer>, answer: ReadAnswer, end: () => void, hear: (text: string) => void) {
  const decoder = new TextDecoder();
  let line = '';
  Object.assign(answer, { text: '', stream: 'open' });
  async function pull(stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    const next = await chunks.next().catch((error: unknown) => {
      end();
      throw error;
    });
    const text = next.done ? '' : decoder.decode(next.value, { stream: true });
    answer.text += text;
    // Whole lines, since a chunk may end within a credential.
    const cut = text.lastIndexOf('\n') + 1;
    if (cut > 0 || next.done) hear(line + text.slice(0, cut));
    line = cut > 0 ? text.slice(cut) : line + text;
    if (!next.done) return stream.enqueue(next.value);
    delete answer.stream;
    stream.close();
  }
  return new ReadableStream({ pull, cancel: end });
}
