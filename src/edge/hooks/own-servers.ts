import { subscribe } from 'node:diagnostics_channel';
import type { IncomingMessage } from 'node:http';
import type { Server } from 'node:net';
import { intercept } from '../../util/intercept';
import { guards } from '../../core/world/guard';
import { addressOf, unixAddressOf } from '../addresses';
import { ownServers, wayIntoRun, type InContext, type OwnServer } from '../servers';
import { currentGuard, watched } from './checkpoint';
import type { Senders } from './senders';

/** Notes the servers that a test file or a child starts. `onChange` hears of each as it opens, and as it closes. */
export function hookServers(senders: Senders, onChange: (server: OwnServer) => void): void {
  function note(owner: NodeJS.EventEmitter, address: string): void {
    let isUp = true;
    const server = { address, isUp: () => isUp };
    const lists = [...watched].map(({ global }) => ownServers(global).add(server));
    function close(): void {
      if (!isUp) return;
      isUp = false;
      for (const list of lists) list.delete(server);
      onChange(server);
    }
    intercept(owner.once('close', close), 'close', (call) => {
      close();
      return call();
    });
    onChange(server);
  }

  subscribe('tracing:net.server.listen:asyncEnd', (message) => {
    const { server } = message as { server: Server };
    const at = watched.size > 0 && server.address();
    if (!at) return;
    note(server, typeof at === 'string' ? unixAddressOf(at) : addressOf('tcp', at.address, at.port));
    for (const { global } of watched) joinRuns(server, senders, global);
  });
  subscribe('udp.socket', (message) => {
    const { socket } = message as { socket: import('node:dgram').Socket };
    if (watched.size === 0) return;
    socket.once('listening', () => note(socket, addressOf('udp', socket.address().address, socket.address().port)));
  });
}

/** A server handles a request under its sender's guard. Where the world observes all, it is a part of that run too. */
function joinRuns(server: Server, senders: Senders, global: object): void {
  const emit = server.emit.bind(server) as (event: string, ...args: unknown[]) => boolean;
  const joined = (event: string, ...args: unknown[]) => {
    const request = args[0] as IncomingMessage;
    const sender =
      (event === 'request' || event === 'upgrade') && request.socket ? senders.of(request.socket) : undefined;
    const inContext = sender?.wasQueued ? undefined : sender?.inContext;
    const [enter, guard] = [inContext?.(wayIntoRun(global).get), inContext?.(currentGuard)];
    if (!inContext) return emit(event, ...args);
    const inRun: InContext = (work) => (enter ? inContext(() => enter(work)) : guards(global).run(guard ?? null, work));
    // The app may go on from an event of the body, or from a message on a WebSocket.
    const source: NodeJS.EventEmitter = event === 'upgrade' ? request.socket : request;
    const ofSource = source.emit.bind(source);
    source.emit = (name: string, ...rest: unknown[]) => inRun(() => ofSource(name, ...rest));
    return inRun(() => emit(event, ...args));
  };
  server.emit = joined as Server['emit'];
}
