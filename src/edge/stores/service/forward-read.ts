import { isUtf8 } from 'node:buffer';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { unguarded } from '../../../core/world/guard';
import { isDirect } from '../../services';
import type { Forward, ReadAnswer } from '../../../core/world/reads';
import { readBytes, type ServiceRequest } from './read-request';

/** Gives the real host's answer to a read, or the recorded one. */
export async function forwardRead(request: ServiceRequest, forward: Forward, signal: AbortSignal): Promise<Response> {
  const { method, path, query, body } = request.sent;
  const search = new URLSearchParams(
    Object.entries(query).flatMap(([name, values]) => [values].flat().map((value): [string, string] => [name, value])),
  );
  const url = `${request.url.origin}${path}${search.size > 0 ? `?${search}` : ''}`;
  const { status, type, link, location, text, base64 } = await forward({ method, url, body }, () =>
    isDirect().run(true, () => unguarded(() => send(request, signal))),
  );
  const headers = Object.entries({ 'content-type': type, link, location }).filter(([, value]) => value !== undefined);
  const content = Buffer.from(text ?? base64 ?? '', text === undefined ? 'base64' : 'utf8');
  return new Response(content.length > 0 ? content : null, { status, headers: headers as [string, string][] });
}

/** On a connection of its own, which no request of the app's can come to share. */
async function send(
  { url, headers, bytes, sent: { method } }: ServiceRequest,
  signal: AbortSignal,
): Promise<ReadAnswer> {
  const { request } = process.getBuiltinModule(url.protocol === 'https:' ? 'node:https' : 'node:http');
  const passedOn = [...headers].filter(([name]) => !/^(accept-encoding|connection|transfer-encoding)$/.test(name));
  const outgoing = request(url, { method, headers: Object.fromEntries(passedOn), agent: false, signal });
  const [response] = (await once(outgoing.end(bytes), 'response')) as [IncomingMessage];
  const content = await readBytes(response, `The answer to ${method} ${url.host}${url.pathname}`).finally(() =>
    outgoing.on('error', () => {}).destroy(),
  );
  const { 'content-type': type, link, location } = response.headers;
  return {
    status: response.statusCode ?? 502,
    ...(type !== undefined && { type }),
    ...(link !== undefined && { link: String(link) }),
    ...(location !== undefined && { location }),
    ...(isUtf8(content) ? { text: content.toString() } : { base64: content.toString('base64') }),
  };
}
