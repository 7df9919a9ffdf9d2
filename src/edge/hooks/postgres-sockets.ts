import { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';
import type { Client } from 'pg';
import { intercept } from '../../util/intercept';

/** The codes with which a client begins: versions 3.0 and 3.2 of the protocol, and the requests for TLS and for GSS. */
const FIRST_CODES = [196608, 196610, 80877103, 80877104];
const GOODBYE = Buffer.from('X\0\0\0\x04');

/** By socket, whether it began as a client of PostgreSQL does. */
const clients = new WeakMap<Socket, boolean>();

/** Tells by the first bytes that a socket sent, whenever that was. */
export function speaksPostgres(socket: Socket, chunk: string | Buffer): boolean {
  if (!clients.has(socket)) {
    const isWhole = typeof chunk !== 'string' && chunk.length >= 8 && chunk.readInt32BE(0) === chunk.length;
    clients.set(socket, isWhole && FIRST_CODES.includes(chunk.readInt32BE(4)));
  }
  return clients.get(socket) === true;
}

/** A pool says this when it closes an idle connection, on a timer that a run may have set. */
export const isGoodbye = (chunk: string | Buffer) => typeof chunk !== 'string' && chunk.equals(GOODBYE);

/**
 * A store ends connections that the app's pool still holds. The driver must hear of that, or it would use them again.
 * But pg then reports an error on its client or its pool, for which an app has no listener, or one that ends the process.
 * Neither can be reached from the socket, so all emitters are hooked while the socket ends. Only an error about this
 * socket's own client is dropped. If pg changes, that error reaches the app, and fails the test.
 */
export function endQuietly(socket: Socket): void {
  const isItsClient = (value: unknown) => (value as Partial<Client> | null | undefined)?.connection?.stream === socket;
  intercept(socket, 'emit', (emitOnSocket, [event]) => {
    if (event !== 'end' && event !== 'close' && event !== 'error') return emitOnSocket();
    const restore = intercept(EventEmitter.prototype, 'emit', (emit, [name, , client], emitter) => {
      const isUnheard = () => isItsClient(emitter) && (emitter as EventEmitter).listenerCount('error') === 0;
      return name === 'error' && (isItsClient(client) || isUnheard()) ? false : emit();
    });
    try {
      return emitOnSocket();
    } finally {
      restore();
    }
  });
}
