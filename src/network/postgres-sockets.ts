import { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';

/** The codes with which a client begins: versions 3.0 and 3.2 of the protocol, and the requests for TLS and for GSS. */
const FIRST_CODES = [196608, 196610, 80877103, 80877104];
const GOODBYE = Buffer.from('X\0\0\0\x04');

/** By socket, the PostgreSQL server to which it speaks, or `false` if it began otherwise. */
const servers = new WeakMap<Socket, string | false>();
/** By a server's number and port, the name that it was reached by. A socket that is wrapped in TLS knows only the first. */
const names = new Map<string, string>();

/** Tells by the first bytes that a socket sent, whenever that was. */
export function postgresServerOf(socket: Socket, destination: string | undefined, chunk: unknown): string | undefined {
  const bytes = ArrayBuffer.isView(chunk) ? Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength) : undefined;
  if (!servers.has(socket)) {
    const begins =
      bytes && bytes.length >= 8 && bytes.readInt32BE(0) === bytes.length && FIRST_CODES.includes(bytes.readInt32BE(4));
    const remote = begins && `${socket.remoteAddress}:${socket.remotePort}`;
    if (remote && destination) names.set(remote, destination);
    servers.set(socket, remote ? (destination ?? names.get(remote) ?? remote) : false);
  }
  return (!bytes?.equals(GOODBYE) && servers.get(socket)) || undefined;
}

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
