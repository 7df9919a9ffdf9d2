import type { Socket } from 'node:net';
import { shared } from '../util/realms';
import { contextVariable } from '../util/scope/context';
import { isAllowed } from './addresses';

/** Where a request is going. */
export interface Target {
  method: string;
  url: URL;
  signal?: AbortSignal | null;
}

/** Calls `next` through `send`, and fails the run if no store answers. `isNodes` says that `next` is Node's own `fetch`. */
export type WatchFetch = (
  target: Target,
  next: object,
  send: () => Promise<Response>,
  isNodes: boolean,
) => Promise<Response>;

/** The hosts that a test file's service stores stand in for. */
export interface Services {
  hosts: Set<string>;
  /** Takes a connection that was meant for this origin. Gives the port on loopback to make it to, or throws. */
  accept?(socket: Socket, origin: string): number;
  /** Fails the run, for a request that would have reached the real host. */
  refuse?(host: string): Error;
  watchFetch?: WatchFetch;
}

export const services = (global?: object) => shared('services', (): Services => ({ hosts: new Set() }), global);

/** Set for a read that is forwarded to the real host. */
export const isDirect = (global?: object) => contextVariable<true>('direct', global);

/** A host with no port stands for the usual ports of HTTP and HTTPS. */
export function isServedBy(hosts: Iterable<string>, url: URL): boolean {
  const isUsual = ['', '80', '443'].includes(url.port);
  const fitting = [...hosts].filter((host) => isUsual || /:\d+$/.test(host));
  return isAllowed(url, fitting);
}

export const isDiverted = (url: URL, global?: object) =>
  isServedBy(services(global).hosts, url) && !isDirect(global).get();

const { Socket: NodeSocket } = process.getBuiltinModule('node:net');

/** Stands for a socket of TLS. What it carries stays in this process, so there is nothing to encrypt and no one to trust. */
export function plainSocket({ timeout }: { timeout?: number }, onSecure: unknown): Socket {
  const socket = Object.assign(new NodeSocket(), {
    encrypted: true,
    authorized: true,
    alpnProtocol: 'http/1.1',
    getPeerCertificate: () => ({}),
    getCipher: () => ({}),
    getProtocol: () => null,
    getSession: () => undefined,
    isSessionReused: () => false,
  });
  if (timeout) socket.setTimeout(timeout);
  if (typeof onSecure === 'function') socket.once('secureConnect', onSecure as () => void);
  return socket.once('ready', () => socket.emit('secureConnect'));
}
