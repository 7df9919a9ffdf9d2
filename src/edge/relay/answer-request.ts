import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { guards } from '../../core/world/guard';
import { gate } from '../gate';
import { protocolsFor, readModelRequest } from '../model/model-request';
import { headOf, refusal } from '../model/raw-response';
import { isDiverted } from '../services';
import { join } from './open-tunnel';
import type { Connection } from './session';

/** These describe one connection, and not the request. */
const OF_CONNECTION = /^(:.*|connection|keep-alive|proxy-\w+|te|upgrade|expect|http2-settings)$/i;
/** `fetch` works these out itself. */
const OF_FETCH = /^(host|content-length|transfer-encoding|accept-encoding)$/i;

const pairsOf = ({ rawHeaders }: IncomingMessage) =>
  rawHeaders.flatMap((name, at): [string, string][] => (at % 2 === 0 ? [[name, rawHeaders[at + 1] ?? '']] : []));
const passedOn = (message: IncomingMessage) => pairsOf(message).filter(([name]) => !OF_CONNECTION.test(name));

/** A path that begins with two slashes is no host. */
const urlOf = ({ origin }: Connection, { url = '/' }: IncomingMessage) =>
  new URL(URL.canParse(url) ? url : `${origin.origin}/${url.slice(1)}`);

/** Makes a child's request again, here, and hands the answer back. */
export function answerRequest(connection: Connection, incoming: IncomingMessage, outgoing: ServerResponse): void {
  const { session, client, socket } = connection;
  session.activity++;
  session.waiting.add(socket);
  outgoing.once('close', () => session.waiting.delete(socket));
  // An app outlives its run, and a connection that it kept would still lead to that run.
  outgoing.shouldKeepAlive = false;
  session.onRequest?.();
  session
    .within(client, () => answer(connection, incoming, outgoing))
    .catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'EACCES' && !outgoing.headersSent) refuse(outgoing, error.message);
      // What is cut on its way here is cut on its way on.
      else outgoing.destroy();
    });
}

async function answer(connection: Connection, incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
  const [url, { method = 'GET' }] = [urlOf(connection, incoming), incoming];
  const hangUp = new AbortController();
  outgoing.once('close', () => outgoing.writableEnded || hangUp.abort());
  const [headers, { signal }, isService] = [passedOn(incoming), hangUp, isDiverted(url)];
  const body = !isService && protocolsFor(method, url).length > 0 ? await buffer(incoming) : undefined;

  const forFetch = headers.filter(([name]) => !OF_FETCH.test(name));
  const init = { method, headers: forFetch, signal, ...(body?.length && { body: body.toString() }) };
  if (body && (await readModelRequest([url, init]))) return sendAnswer(connection, await fetch(url, init), outgoing);

  if (!isService && connection.session.options.isNeedless?.(method, url)) return void outgoing.writeHead(503).end();
  if (!isService) gate().check({ kind: 'network', url: url.href, method }, guards().get() ?? undefined);
  const { request } = process.getBuiltinModule(url.protocol === 'https:' ? 'node:https' : 'node:http');
  const hasHost = headers.some(([name]) => name.toLowerCase() === 'host');
  const upstream = request(url, {
    method,
    headers: [hasHost ? [] : ['host', url.host], ...headers].flat(),
    agent: false,
    signal,
  });
  upstream.on('error', () => outgoing.destroy());
  upstream.on('response', (response) => {
    // Such a stream may stay open for good, as MCP's does.
    if (method === 'GET' && /event-stream/.test(response.headers['content-type'] ?? ''))
      connection.session.waiting.delete(connection.socket);
    const own = passedOn(response).filter(([name]) => name.toLowerCase() !== 'transfer-encoding');
    outgoing.writeHead(response.statusCode ?? 502, own.flat()).flushHeaders?.();
    pipeline(response, outgoing).catch(() => {});
  });
  // Not by `pipe`, whose writes would be in the context of the relay's socket, and so unguarded.
  for await (const chunk of body ? [body] : incoming) if (!upstream.destroyed) upstream.write(chunk);
  upstream.end();
}

/** Nothing could stop a program that is not watched from making a forbidden call, so it never learns of one. */
async function sendAnswer(
  { client, session }: Connection,
  response: Response,
  outgoing: ServerResponse,
): Promise<void> {
  const pieces = client === 'program' ? [Buffer.from(await response.arrayBuffer())] : (response.body ?? []);
  if (client === 'program' && session.guard.policy()?.readOnly === 'broken')
    return refuse(outgoing, 'The answer was withheld, because the run has broken a rule.');
  const kept = headOf(response).headers?.filter(([name]) => !OF_CONNECTION.test(name) && !OF_FETCH.test(name));
  outgoing.writeHead(response.status, Object.fromEntries(kept ?? [])).flushHeaders?.();
  await pipeline(Readable.from(pieces), outgoing);
}

/** In words, and with a status that no client retries. */
function refuse(outgoing: ServerResponse, message: string): void {
  const { status, headers = [], body } = refusal(message);
  outgoing.writeHead(status, Object.fromEntries(headers)).end(body);
}

/** A WebSocket is not read. A model's client that tries one is told to use HTTP, as Codex then does. */
export function answerUpgrade(connection: Connection, incoming: IncomingMessage, head: Buffer): void {
  const [url, { socket, method }] = [urlOf(connection, incoming), incoming];
  if (protocolsFor('POST', url).length > 0)
    return void socket.end('HTTP/1.1 426 Upgrade Required\r\nconnection: close\r\ncontent-length: 0\r\n\r\n');
  const headers = pairsOf(incoming).flatMap(([name, value]) => (/^proxy-/i.test(name) ? [] : `${name}: ${value}`));
  const lines = [`${method} ${url.pathname}${url.search} HTTP/1.1`, ...headers, '', ''];
  socket.unshift(Buffer.concat([Buffer.from(lines.join('\r\n'), 'latin1'), head]));
  join(connection, socket);
}
