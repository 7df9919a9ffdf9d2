import { shared } from '../util/realms';
import { contextVariable } from '../util/scope/context';
import { addressOf, isServedAt } from './addresses';

export type InContext = <T>(work: () => T) => T;

export interface OwnServer {
  address: string;
  /** A port is free for any process as soon as its server stops listening, which is before that server's `close`. */
  isUp(): boolean;
}

/** The servers that were started in this process while the test file ran, and so are mocks or the app itself. */
export const ownServers = (global?: object) => shared('own servers', () => new Set<OwnServer>(), global);

/** The ports on loopback at which stores listen. What goes there does not leave the test, so no guard is asked. */
export const storePorts = (global?: object) => shared('store addresses', () => new Set<number>(), global);

/** The addresses of both. */
export function serverAddresses(global?: object): string[] {
  const own = [...ownServers(global)].filter((server) => server.isUp()).map(({ address }) => address);
  return [...own, ...[...storePorts(global)].map((port) => addressOf('tcp', '127.0.0.1', port))];
}

export const isOwnServer = (url: URL) => isServedAt(url, serverAddresses());

/** Set in the run of a world that observes all. It makes code a part of that run, as the agent's own is. */
export const wayIntoRun = (global?: object) => contextVariable<InContext>('way into run', global);
