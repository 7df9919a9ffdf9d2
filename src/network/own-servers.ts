import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { IncomingMessage } from 'node:http';
import type { Server } from 'node:net';
import { shared } from '../realms';
import { contextVariable } from '../scope/context';
import { isLoopback } from '../world/network-guard';
import type { InContext, Senders } from './senders';

/** Ports, and the paths of sockets. */
const ownAddresses = (global?: object) => shared('own servers', () => new Set<number | string>(), global);

/** A server that was started in this process while this test file ran, and so is a mock or the app itself. */
export const isOwnServer = (url: URL) =>
  url.protocol === 'unix:'
    ? ownAddresses().has(decodeURIComponent(url.pathname))
    : isLoopback(url) && ownAddresses().has(Number(url.port));

/** Set in the run of a world that observes all. It makes code a part of that run, as the agent's own is. */
export const wayIntoRun = (global?: object) => contextVariable<InContext>('way into run', global);

/** Notes the servers that a test file starts. Returns what ends that. */
export function watchServers(global: object, senders: Senders): () => void {
  const addresses = ownAddresses(global);
  function onListening(message: unknown): void {
    const { server } = message as { server: Server };
    const given = server.address();
    const address = typeof given === 'string' ? given : given?.port;
    if (address === undefined) return;
    addresses.add(address);
    server.once('close', () => addresses.delete(address));
    joinRuns(server, senders, wayIntoRun(global).get);
  }
  subscribe('tracing:net.server.listen:asyncEnd', onListening);
  return () => unsubscribe('tracing:net.server.listen:asyncEnd', onListening);
}

/** The app may be such a server. It then handles each request as a part of the run that sent it. */
function joinRuns(server: Server, senders: Senders, wayIn: () => InContext | undefined): void {
  const emit = server.emit.bind(server) as (event: string, ...args: unknown[]) => boolean;
  const joined = (event: string, ...args: unknown[]) => {
    const request = args[0] as IncomingMessage;
    const inContext = event === 'request' && request.socket ? senders.of(request.socket)?.inContext : undefined;
    const enter = inContext?.(wayIn);
    if (!inContext || !enter) return emit(event, ...args);
    const inRun: InContext = (work) => inContext(() => enter(work));
    // The app may go on from an event of the body.
    const ofRequest = request.emit.bind(request) as typeof emit;
    request.emit = (name: string, ...rest: unknown[]) => inRun(() => ofRequest(name, ...rest));
    return inRun(() => emit(event, ...args));
  };
  server.emit = joined as Server['emit'];
}
