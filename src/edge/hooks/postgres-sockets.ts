import { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';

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
 * But pg's pool then reports an error, for which an app has no listener, or one that ends the process.
 */
export function endQuietly(socket: Socket): void {
  const { prototype } = EventEmitter;
  socket.emit = function (this: Socket, event: string, ...args: unknown[]) {
    const { emit } = prototype;
    if (!['end', 'close', 'error'].includes(event)) return emit.call(this, event, ...args);
    prototype.emit = function (this: EventEmitter, name: string, ...rest: unknown[]) {
      // The pool's has the client as its second argument.
      const isDropped = name === 'error' && (rest.length > 1 || this.listenerCount(name) === 0);
      return !isDropped && emit.call(this, name, ...rest);
    };
    try {
      return emit.call(this, event, ...args);
    } finally {
      prototype.emit = emit;
    }
  };
}
