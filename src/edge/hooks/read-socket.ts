// Where a connection leads, and what is being sent on it.
import type { ClientHttp2Session } from 'node:http2';
import type { Socket } from 'node:net';
import type { NetworkEffect } from '../../core/world/effect';
import { addressOf, unixAddressOf } from '../addresses';

const HEAD = /^([A-Z]+) (\S+) HTTP\/1\.[01]\r\n(?:.*\r\n)*?host: *(.+)\r\n/i;
const HEAD_BYTES = 16_384;

/** On a socket: where it was told to connect. A session of HTTP/2 takes requests before it has. */
export const DESTINATION = Symbol('destination');

/** On a child's socket that leads to the relay, where its run checks what is sent. */
export const IS_RELAYED = Symbol('is relayed');

/** A socket that was wrapped in TLS once it had connected has a parent. */
export type Connected = Socket & { [DESTINATION]?: string; [IS_RELAYED]?: true; _parent?: Connected | null };

export function destinationOf(args: unknown[]): string | undefined {
  // net.connect() passes its arguments on as one list.
  const [first, second] = args.flat();
  const given =
    typeof first === 'object' ? first : Number(first) >= 0 ? { port: first, host: second } : { path: first };
  const { port, host, path } = (given ?? {}) as Record<string, unknown>;
  if (typeof path === 'string' && path !== '') return unixAddressOf(path);
  return Number(port) > 0
    ? addressOf('tcp', typeof host === 'string' && host !== '' ? host : 'localhost', port)
    : undefined;
}

/** `undefined` for the console, pipes and the relay. */
function peerOf(socket: Connected): string | undefined {
  if (socket[IS_RELAYED] ?? socket._parent?.[IS_RELAYED]) return undefined;
  const given = socket[DESTINATION] ?? socket._parent?.[DESTINATION];
  return given ?? (socket.remoteAddress ? addressOf('tcp', socket.remoteAddress, socket.remotePort) : undefined);
}

export function requestIn(session: ClientHttp2Session, headers: Record<string, string>): NetworkEffect | undefined {
  const destination = session.destroyed ? undefined : peerOf(session.socket);
  if (destination === undefined) return undefined;
  const url = destination.replace(/^tcp/, 'encrypted' in session.socket ? 'https' : 'http') + (headers[':path'] ?? '/');
  const head = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  return { kind: 'network', url, destination, method: headers[':method'] ?? 'GET', head: head.join('\r\n') };
}

export function requestOn(socket: Connected, chunk: string | Buffer): NetworkEffect | undefined {
  // What a server answers is no request.
  const destination = (socket as { server?: unknown }).server ? undefined : peerOf(socket);
  if (destination === undefined) return undefined;
  const start = typeof chunk === 'string' ? chunk.slice(0, HEAD_BYTES) : chunk.toString('latin1', 0, HEAD_BYTES);
  const [, method, target = '', host] = HEAD.exec(start) ?? [];
  if (method === undefined) return { kind: 'network', url: destination };
  // By way of a proxy, a request names its own destination.
  if (method === 'CONNECT') return { kind: 'network', url: `https://${target}`, method };
  const request = { kind: 'network', method, head: start.split('\r\n\r\n', 1)[0] } as const;
  if (!target.startsWith('/')) return { ...request, url: target };
  return { ...request, url: `${'encrypted' in socket ? 'https' : 'http'}://${host}${target}`, destination };
}
