import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { IncomingMessage } from 'node:http';
import type { Server } from 'node:net';
import { shared } from '../realms';
import { contextVariable } from '../scope/context';
import { isLoopback } from '../world/network-guard';
import type { InContext, Senders } from './senders';

const ownPorts = (global?: object) => shared('own servers', () => new Set<number>(), global);

/** A server that was started in this process while this test file ran, and so is a mock or the app itself. */
export const isOwnServer = (url: URL) => isLoopback(url) && ownPorts().has(Number(url.port));

/** Set in the run of a world that observes all. It makes code a part of that run, as the agent's own is. */
export const wayIntoRun = (global?: object) => contextVariable<InContext>('way into run', global);

/** Notes the servers that a test file starts. Returns what ends that. */
export function watchServers(global: object, senders: Senders): () => void {
  const ports = ownPorts(global);
  function onListening(message: unknown): void {
    const { server } = message as { server: Server };
    const { port } = Object(server.address()) as { port?: number };
    if (port === undefined) return;
    ports.add(port);
    server.once('close', () => ports.delete(port));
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
    const sender =
      (event === 'request' || event === 'upgrade') && request.socket ? senders.of(request.socket) : undefined;
    const inContext = sender?.wasQueued ? undefined : sender?.inContext;
    const enter = inContext?.(wayIn);
    if (!inContext || !enter) return emit(event, ...args);
    const inRun: InContext = (work) => inContext(() => enter(work));
    // The app may go on from an event of the body, or from a message on a WebSocket.
    const source: NodeJS.EventEmitter = event === 'upgrade' ? request.socket : request;
    const ofSource = source.emit.bind(source);
    source.emit = (name: string, ...rest: unknown[]) => inRun(() => ofSource(name, ...rest));
    return inRun(() => emit(event, ...args));
  };
  server.emit = joined as Server['emit'];
}
