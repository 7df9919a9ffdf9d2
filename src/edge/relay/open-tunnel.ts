// What a child's connection carries shows only in its first bytes.
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { NetworkEffect } from '../../core/world/effect';
import { clearTimeout, setTimeout } from '../../util/text/real-timers';
import { addressOf, portOf } from '../addresses';
import { decide } from '../decide';
import { isDiverted } from '../services';
import type { Connection } from './session';

/** Has a server for that version of HTTP read the stream. */
export type Servers = (connection: Connection, stream: Duplex, version: 1 | 2) => void;

const REQUEST = /^(?!CONNECT )[A-Z-]+ [/h*]/;
const TLS_HANDSHAKE = 0x16;
/** How long a child may be silent before its server is taken to speak first, and before that is refused. */
const SILENCE_MS = { allowed: 20, undeclared: 5000 };

export const hostnameOf = ({ hostname }: URL) => hostname.replace(/^\[|\]$/g, '');

function secure({ origin }: Connection): URL {
  return new URL(`https://${origin.hostname}:${portOf(origin)}`);
}

export function openTunnel(given: Connection, serve: Servers): void {
  const connection = given.client === 'node-tls' ? { ...given, origin: secure(given) } : given;
  const { session, socket, origin } = connection;
  const url = addressOf('tcp', hostnameOf(origin), portOf(origin));
  const effect: NetworkEffect = { kind: 'network', url, isConnecting: true };
  const policy = session.guard.policy(effect);
  const isService = isDiverted(origin);
  const isAllowed = !isService && (!policy || decide(effect, policy) !== 'undeclared');
  const isWeb = isService || ['80', '443'].includes(portOf(origin));
  let upstream: Socket | undefined;

  // A client may open a spare connection to its model, and never use it.
  const isSpare = () => isWeb || session.hosts.has(origin.host);
  function onSilence(): void {
    if (isSpare()) return;
    upstream = connectUpstream(connection).once('readable', () => begin(() => join(connection, socket, upstream)));
  }
  const timer = setTimeout(onSilence, SILENCE_MS[isAllowed ? 'allowed' : 'undeclared']).unref();
  let hasBegun = false;
  function begin(work: () => void): void {
    clearTimeout(timer);
    socket.off('readable', onReadable);
    if (!hasBegun) work();
    hasBegun = true;
  }

  function onReadable(): void {
    const first = socket.read() as Buffer | null;
    if (first) socket.unshift(first);
    if (first) begin(() => read(first));
  }
  function read(first: Buffer): void {
    const start = first.toString('latin1', 0, 4096);
    const isHttp2 = start.startsWith('PRI * HTTP/2');
    const isTls = first[0] === TLS_HANDSHAKE;
    const offersHttp = start.includes('http/1.1') || ((isWeb || !isAllowed) && !start.includes('\x02h2'));
    const isOurs = isTls ? offersHttp : isHttp2 ? !isAllowed || origin.host.startsWith('bedrock') : REQUEST.test(start);
    if (!isOurs) return join(connection, socket, upstream);
    upstream?.destroy();
    session.hosts.add(origin.host);
    if (!isHttp2) session.waiting.add(socket);
    if (isTls) void endTls({ ...connection, origin: secure(connection) }, serve).catch(() => socket.destroy());
    else serve(connection, socket, isHttp2 ? 2 : 1);
  }
  function onEnd(): void {
    begin(() => {
      upstream?.destroy();
      socket.destroy();
      // A server looks for a free port in this way, or waits for its worker.
      const isHarmless = isAllowed || isSpare() || session.options.child !== undefined;
      // The gate refuses this one, and says so.
      if (!isHarmless && !upstream) connectUpstream(connection);
    });
  }
  socket.on('readable', onReadable).once('end', onEnd).once('close', onEnd);
  onReadable();
}

async function endTls(connection: Connection, serve: Servers): Promise<void> {
  const { session, socket, origin } = connection;
  const { TLSSocket } = process.getBuiltinModule('node:tls');
  const issued = await session.options.issue(hostnameOf(origin));
  const stream = new TLSSocket(socket as Socket, { ...issued, isServer: true, ALPNProtocols: ['http/1.1'] });
  stream.on('error', () => socket.destroy());
  // A client may shake hands long before it has anything to ask.
  stream.once('secure', () => session.waiting.delete(socket));
  serve(connection, stream, 1);
}

/** The gate checks this connection, and all that is written to it. */
function connectUpstream({ session, client, origin }: Connection) {
  const host = hostnameOf(origin);
  const options = { host, port: Number(portOf(origin)), allowHalfOpen: true };
  const [net, tls] = [process.getBuiltinModule('node:net'), process.getBuiltinModule('node:tls')];
  const isTls = origin.protocol === 'https:';
  const connect = () =>
    isTls ? tls.connect({ ...options, servername: net.isIP(host) ? undefined : host }) : net.connect(options);
  return session
    .within(client, connect)
    .unref()
    .on('error', () => {});
}

/** Passes bytes on in both directions, with no more than the gate's look at them. */
export function join(connection: Connection, stream: Duplex, upstream = connectUpstream(connection)) {
  const { session, client, socket } = connection;
  session.waiting.delete(socket);
  if (upstream.destroyed) stream.destroy();
  upstream.on('close', () => stream.end()).pipe(stream);
  stream.on('data', (chunk: Buffer) => session.within(client, () => upstream.write(chunk)));
  stream.on('end', () => upstream.end()).on('close', () => upstream.destroy());
  stream.resume();
}
