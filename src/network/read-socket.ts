// Where a connection leads, and what is being sent on it.
import type { ClientHttp2Session } from 'node:http2';
import type { Socket } from 'node:net';
import type { Sending } from '../world/network-guard';

const HEAD = /^([A-Z]+) (\S+) HTTP\/1\.[01]\r\n(?:.*\r\n)*?host: *(.+)\r\n/i;
const HEAD_BYTES = 16_384;

/** On a socket: where it was told to connect. A session of HTTP/2 takes requests before it has. */
export const DESTINATION = Symbol('destination');

/** One that was wrapped in TLS once it had connected has a parent. */
export type Connected = Socket & { [DESTINATION]?: string; _parent?: Connected | null };

type Request = [url: string, request?: Sending];

export const tcp = (host: string, port: unknown) => `tcp://${host.includes(':') ? `[${host}]` : host}:${Number(port)}`;

export function destinationOf(args: unknown[]): string | undefined {
  // net.connect() passes its arguments on as one list.
  const [first, second] = args.flat();
  const given =
    typeof first === 'object' ? first : Number(first) >= 0 ? { port: first, host: second } : { path: first };
  const { port, host, path } = Object(given) as Record<string, unknown>;
  if (typeof path === 'string' && path !== '') return `unix:${encodeURIComponent(path)}`;
  return Number(port) > 0 ? tcp(typeof host === 'string' && host !== '' ? host : 'localhost', port) : undefined;
}

function destinationIn(socket: Connected): Pick<Sending, 'destination'> {
  const given = socket[DESTINATION] ?? socket._parent?.[DESTINATION] ?? '';
  return URL.canParse(given) ? { destination: new URL(given) } : {};
}

export function requestIn(session: ClientHttp2Session, headers: Record<string, string>): Request | undefined {
  if (session.destroyed) return undefined;
  const socket = session.socket as Connected;
  const origin = socket[DESTINATION] ?? tcp(socket.remoteAddress ?? '', socket.remotePort);
  const url = origin.replace(/^tcp/, 'encrypted' in socket ? 'https' : 'http') + (headers[':path'] ?? '/');
  return [url, { method: headers[':method'], head: '', isHttp2: true, ...destinationIn(socket) }];
}

export function requestOn(socket: Connected, chunk: unknown): Request | undefined {
  // What a server answers is no request.
  if ((socket as { server?: unknown }).server) return undefined;
  const start =
    typeof chunk === 'string' ? chunk.slice(0, HEAD_BYTES) : (chunk as Buffer).toString('latin1', 0, HEAD_BYTES);
  const [, method, target = '', host] = HEAD.exec(start) ?? [];
  if (method === undefined) {
    const url = socket.remoteAddress ? tcp(socket.remoteAddress, socket.remotePort) : socket[DESTINATION];
    return url === undefined ? undefined : [url, destinationIn(socket)];
  }
  // By way of a proxy, a request names its own destination.
  if (method === 'CONNECT') return [`https://${target}`, { method }];
  const request = { method, head: start.split('\r\n\r\n', 1)[0] };
  if (!target.startsWith('/')) return [target, request];
  return [`${'encrypted' in socket ? 'https' : 'http'}://${host}${target}`, { ...request, ...destinationIn(socket) }];
}
