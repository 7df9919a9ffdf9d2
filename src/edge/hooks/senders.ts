// Which run a request belongs to, for a server in this process. A socket does not carry the async context to its other end.
import { AsyncLocalStorage } from 'node:async_hooks';
import { subscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';
import { setTimeout } from '../../util/text/real-timers';
import { callSitesAbove } from '../../util/text/stack';
import type { InContext } from '../servers';

export interface Sender {
  socket: Socket;
  inContext: InContext;
  /** The request may have waited in a pool of undici's, which does not keep the context that it was made in. */
  wasQueued?: boolean;
}

const MAX_FRAMES = 20;
/** The public methods of undici's dispatchers. */
const SENDS = /^(dispatch|request|stream|pipeline|connect|upgrade)$/;

/**
 * Only the stack tells whether a request has waited. A request that has not came through two public methods: the
 * client's `dispatch`, and its caller. A pool sends what has waited from a private listener. If undici renames that
 * listener, the second public method is still missing, so the request is not given to the wrong run.
 */
function isSentAtOnce(sites: readonly NodeJS.CallSite[]): boolean {
  const names = sites.filter((site) => !site.isAsync()).map((site) => site.getFunctionName() ?? '');
  return names.filter((name) => SENDS.test(name)).length > 1 && !names.some((name) => /onDrain/i.test(name));
}

/** The connections on loopback, which may lead to the test file's own servers or to services. */
export class Senders {
  private readonly bySocket = new WeakMap<Socket, Sender>();
  private readonly byPort = new Map<number | undefined, Sender>();
  /** undici writes a request in the context of whatever freed its connection, and tells of it beforehand. */
  private readonly announced = new WeakSet<Socket>();

  constructor() {
    const made = new WeakMap<object, Omit<Sender, 'socket'>>();
    subscribe('undici:request:create', function onCreate(message) {
      const wasQueued = !isSentAtOnce(callSitesAbove(onCreate, MAX_FRAMES));
      made.set((message as { request: object }).request, { inContext: AsyncLocalStorage.snapshot(), wasQueued });
    });
    subscribe('undici:client:sendHeaders', (message) => {
      const { request, socket } = message as { request: object; socket: Socket };
      const sender = this.bySocket.get(socket);
      if (!sender || !made.has(request)) return;
      Object.assign(sender, made.get(request));
      this.announced.add(socket);
    });
  }

  /** For a socket that is about to connect. */
  follow(socket: Socket): void {
    const sender = { socket, inContext: AsyncLocalStorage.snapshot() };
    this.bySocket.set(socket, sender);
    socket.prependOnceListener('connect', () => {
      const { localPort } = socket;
      this.byPort.set(localPort, sender);
      // The server may read its request after it has closed.
      socket.once('close', () =>
        setTimeout(() => this.byPort.get(localPort) === sender && this.byPort.delete(localPort), 5000).unref(),
      );
    });
  }

  follows(socket: Socket): boolean {
    return this.bySocket.has(socket);
  }

  /** The running code is writing the head of a request. */
  noteRequest(socket: Socket): void {
    const sender = this.bySocket.get(socket);
    if (sender && !this.announced.has(socket)) sender.inContext = AsyncLocalStorage.snapshot();
  }

  /** By the server's end of the connection. */
  of({ remotePort }: Socket): Sender | undefined {
    return this.byPort.get(remotePort);
  }
}
