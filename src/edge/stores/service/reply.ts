import type { ServerResponse } from 'node:http';
import { nextTurn } from '../../../util/text/real-timers';

/** A stream that never waits would never let the next turn come. */
const MAX_CHUNKS_AT_ONCE = 100;

/** A service's response, which can be sent more than once. */
export interface Reply {
  status: number;
  headers: [string, string][];
  /** The body, or as much of it as was there at once. */
  bytes: Buffer;
  /** The remainder of a body that is still streaming. */
  rest?: ReadableStream<Uint8Array>;
  /** The service has done what was asked. */
  isAccepted: boolean;
}

export async function readReply(response: Response, isAccepted: boolean): Promise<Reply> {
  // A response that `fetch` gave has been unpacked.
  const headers = [...response.headers].filter(([name]) => !response.url || !/^content-(encoding|length)$/.test(name));
  const reader = (response.body as ReadableStream<Uint8Array> | null)?.getReader();
  const chunks: Uint8Array[] = [];
  const reply = () => ({ status: response.status, headers, bytes: Buffer.concat(chunks), isAccepted });
  if (!reader) return reply();
  const turn = nextTurn();
  let next = reader.read();
  while (chunks.length < MAX_CHUNKS_AT_ONCE) {
    // A stream that fails does so in `rest`, after the status has gone out.
    const read = await Promise.race([next, turn]).catch(() => undefined);
    if (!read) break;
    if (read.done) return reply();
    chunks.push(Buffer.from(read.value));
    next = reader.read();
  }
  let unread: typeof next | undefined = next;
  // The stream may fail with nobody left to read it.
  next.catch(() => {});
  async function pull(stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    const { done, value } = await (unread ?? (reader as NonNullable<typeof reader>).read());
    unread = undefined;
    if (done) stream.close();
    else stream.enqueue(value);
  }
  return { ...reply(), rest: new ReadableStream({ pull, cancel: (reason) => reader.cancel(reason) }) };
}

/** The same reply for one more request. The original keeps its whole stream. */
export function copyOfReply(reply: Reply): Reply {
  if (!reply.rest) return reply;
  const [kept, rest] = reply.rest.tee();
  reply.rest = kept;
  return { ...reply, rest };
}

export const errorReply = (status: number, message: string): Reply => ({
  status,
  headers: [['content-type', 'application/json']],
  bytes: Buffer.from(JSON.stringify({ error: { message } })),
  isAccepted: false,
});

/** When `signal` aborts, a stream falls silent. If its connection ended too, the client would make a new one after its run. */
export function sendReply(
  outgoing: ServerResponse,
  { status, headers, bytes, rest }: Reply,
  signal?: AbortSignal,
): void {
  const isHead = outgoing.req.method === 'HEAD';
  const stated = new Map(headers).get('content-length');
  const length = rest ? stated : (isHead && stated) || `${bytes.length}`;
  const kept = headers.filter(([name]) => !/^(connection|content-length|transfer-encoding)$/.test(name));
  if (length !== undefined) kept.push(['content-length', length]);
  // A connection that was kept would be used by another run.
  const started = outgoing.writeHead(status, [...kept, ['connection', 'close']].flat());
  if (rest && !isHead) {
    outgoing.flushHeaders();
    outgoing.write(bytes);
    pipe(rest.getReader(), outgoing, signal).catch(() => outgoing.destroy());
  } else {
    started.end(bytes);
    rest?.cancel().catch(() => {});
  }
}

async function pipe(reader: ReadableStreamDefaultReader<Uint8Array>, outgoing: ServerResponse, signal?: AbortSignal) {
  const stop = () => void reader.cancel().catch(() => {});
  if (signal?.aborted || outgoing.destroyed) return stop();
  signal?.addEventListener('abort', stop);
  outgoing.once('close', () => {
    signal?.removeEventListener('abort', stop);
    stop();
  });
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const { value } = read;
    await new Promise((resolve) => outgoing.write(value, resolve));
    await nextTurn();
  }
  if (!signal?.aborted) outgoing.end();
}
