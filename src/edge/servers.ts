import { shared } from '../util/realms';
import { contextVariable } from '../util/scope/context';
import { addressOf, isServedAt } from './addresses';

export type InContext = <T>(work: () => T) => T;

export interface OwnServer {
  address: string;
  /** A port is free for any process as soon as its server stops listening, which is before that server's `close`. */
  isUp(): boolean;
  /** The server is the app's or this package's, so a request to it is not one to a model, whatever it looks like. */
  isDirect?: boolean;
}

/** The servers that were started in this process while the test file ran, and so are mocks or the app itself. */
export const ownServers = (global?: object) => shared('own servers', () => new Set<OwnServer>(), global);

/** The ports on loopback at which stores listen. What goes there does not leave the test, so no guard is asked. */
export const storePorts = (global?: object) => shared('store addresses', () => new Set<number>(), global);

/** The addresses of both. */
export function serverAddresses(fits: (server: OwnServer) => unknown = () => true): string[] {
  const own = [...ownServers()].filter((server) => server.isUp() && fits(server)).map(({ address }) => address);
  return [...own, ...[...storePorts()].map((port) => addressOf('tcp', '127.0.0.1', port))];
}

export const directAddresses = () => serverAddresses(({ isDirect }) => isDirect);

/** Until the result is called, requests to this port on loopback are neither guarded nor read. */
export function addDirectServer(host: string, port: number): () => void {
  const server = { address: addressOf('tcp', host, port), isUp: () => true, isDirect: true };
  const all = ownServers().add(server);
  return () => void all.delete(server);
}

export const isOwnServer = (url: URL) => isServedAt(url, serverAddresses());

/** Set in the run of a world that observes all. It makes code a part of that run, as the agent's own is. */
export const wayIntoRun = (global?: object) => contextVariable<InContext>('way into run', global);
