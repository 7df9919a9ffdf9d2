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
  /** Its request waited in a pool of undici's, which does not keep the context that it was made in. */
  wasQueued?: boolean;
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
      // Only the stack tells. Each pool has a method of that name, which sends what has waited.
      const wasQueued = callSitesAbove(onCreate).some((site) => /onDrain/i.test(site.getFunctionName() ?? ''));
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
