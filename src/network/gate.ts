import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { ClientHttp2Session } from 'node:http2';
import type { Server, Socket } from 'node:net';
import { PassThrough } from 'node:stream';
import { setImmediate } from 'node:timers';
import { shared } from '../realms';
import {
  isLoopback,
  networkGuards,
  postgresGuard,
  storePorts,
  type NetworkGuard,
  type Sending,
} from '../world/network-guard';
import { endQuietly, postgresServerOf } from './postgres-sockets';

type Write = (this: Socket, many: boolean, data: unknown, encoding: unknown, done: (error: Error) => void) => unknown;
type Connect = (this: Socket, ...args: unknown[]) => Socket;

/** What the gate asks of one test file. */
interface TestFile {
  guard(): NetworkGuard | undefined;
  storePorts: ReadonlySet<number>;
  postgres: ReturnType<typeof postgresGuard>;
}

const HEAD = /^([A-Z]+) (\S+) HTTP\/1\.[01]\r\n(?:.*\r\n)*?host: *(.+)\r\n/i;
const HEAD_BYTES = 16_384;
/** On a socket: where it was told to connect. A session of HTTP/2 takes requests before it has. */
const DESTINATION = Symbol('destination');

const { Socket: NodeSocket } = process.getBuiltinModule('node:net');

const ownPorts = (global?: object) => shared('own servers', () => new Set<number>(), global);

/** A server that was started in this process while this test file ran, and so is a mock or the app itself. */
export const isOwnServer = (url: URL) => isLoopback(url) && ownPorts().has(Number(url.port));

/** Whether a mock such as nock now answers connections themselves. Only at the socket can it then be told what leaves. */
export const areSocketsMocked = () => NodeSocket.prototype.connect !== gate().connect;

/** Shows a test file's guards all that its runs send, below any HTTP client, and notes its own servers. Returns what ends that. */
export function watchNetwork(global: object): () => void {
  const ports = ownPorts(global);
  const file = { guard: networkGuards(global).get, storePorts: storePorts(global), postgres: postgresGuard(global) };
  function onListening(message: unknown): void {
    const { server } = message as { server: Server };
    const { port } = Object(server.address()) as { port?: number };
    if (port === undefined) return;
    ports.add(port);
    server.once('close', () => ports.delete(port));
  }
  subscribe('tracing:net.server.listen:asyncEnd', onListening);
  gate().files.add(file);
  return () => {
    unsubscribe('tracing:net.server.listen:asyncEnd', onListening);
    gate().files.delete(file);
  };
}

/** Node writes HTTP/2 below its sockets. That module is slow to load, so this waits for the first run. */
export const watchHttp2 = () => gate().hookHttp2();

/** There is one for the process. It stays, since a mock may have put its own hooks over it. */
const gate = () => shared('gate', hookSockets, NodeSocket);

function hookSockets() {
  const files = new Set<TestFile>();
  const toStores = new WeakSet<Socket>();
  const prototype = NodeSocket.prototype as unknown as { connect: Connect; _writeGeneric?: Write };
  // Node's own, and private. Mocks that work at the socket replace it too, so what reaches it does go out.
  const { connect, _writeGeneric: write } = prototype;
  if (!write)
    throw new Error(`agent-scenarios cannot watch sockets on Node ${process.version}. Use Node 20, 22 or 24.`);

  function refusalOf(describe: () => [url: string, request?: Sending] | undefined, server?: string): Error | undefined {
    for (const file of files) {
      const guard = file.guard();
      const [url = '', request] = (guard && describe()) ?? [];
      try {
        if (server !== undefined) file.postgres.check?.(server);
        if (URL.canParse(url)) guard?.(new URL(url), request);
      } catch (error) {
        return error as Error;
      }
    }
    return undefined;
  }

  prototype.connect = function (...args) {
    const destination = destinationOf(args);
    Object.defineProperty(this, DESTINATION, { value: destination?.[0], configurable: true });
    if (
      [...files].some((file) => [...file.storePorts].some((port) => destination?.[0] === tcp('127.0.0.1', port)[0]))
    ) {
      toStores.add(this);
      endQuietly(this);
      return connect.apply(this, args);
    }
    const refusal = refusalOf(() => destination);
    if (!refusal) return connect.apply(this, args);
    // As a connection fails: later, once its maker is listening.
    setImmediate(() => this.destroy(refusal));
    return Object.assign(this, { connecting: true });
  };
  // A request on a socket that was kept alive makes no connection.
  prototype._writeGeneric = function (many, data, encoding, done) {
    if (toStores.has(this)) return write.call(this, many, data, encoding, done);
    const chunk = many ? (data as { chunk: unknown }[])[0]?.chunk : data;
    const destination = (this as { [DESTINATION]?: string })[DESTINATION]?.replace('tcp://', '');
    const refusal = refusalOf(() => requestOn(this, chunk), postgresServerOf(this, destination, chunk));
    return refusal ? done(refusal) : write.call(this, many, data, encoding, done);
  };
  let sessions: ClientHttp2Session | undefined;
  function hookHttp2(): void {
    if (sessions) return;
    const { request } = (sessions = sessionPrototype());
    sessions.request = function (this: ClientHttp2Session, ...args) {
      const refusal = refusalOf(() => requestIn(this, Object(args[0]) as Record<string, string>));
      if (refusal) throw refusal;
      return request.apply(this, args);
    };
  }
  return { files, hookHttp2, connect: prototype.connect as unknown };
}

/** The class is not exported. This session has no socket. */
function sessionPrototype(): ClientHttp2Session {
  const createConnection = () => Object.assign(new PassThrough(), { connecting: true });
  const session = process.getBuiltinModule('node:http2').connect('http://localhost', { createConnection });
  session.destroy();
  return Object.getPrototypeOf(session) as ClientHttp2Session;
}

function requestIn(session: ClientHttp2Session, headers: Record<string, string>): [string, Sending] | undefined {
  if (session.destroyed) return undefined;
  const socket = session.socket as Socket & { [DESTINATION]?: string };
  const [origin] = socket[DESTINATION] ? [socket[DESTINATION]] : tcp(socket.remoteAddress ?? '', socket.remotePort);
  const url = origin.replace('tcp', 'encrypted' in socket ? 'https' : 'http') + (headers[':path'] ?? '/');
  return [url, { method: headers[':method'], head: '', isHttp2: true }];
}

const tcp = (host: string, port: unknown): [string] => [
  `tcp://${host.includes(':') ? `[${host}]` : host}:${Number(port)}`,
];

function destinationOf(args: unknown[]): [string] | undefined {
  // net.connect() passes its arguments on as one list.
  const [first, second] = args.flat();
  const { port, host } = (typeof first === 'object' ? first : { port: first, host: second }) as {
    port?: unknown;
    host?: unknown;
  };
  return Number(port) > 0 ? tcp(typeof host === 'string' && host !== '' ? host : 'localhost', port) : undefined;
}

function requestOn(socket: Socket, chunk: unknown): [url: string, request?: Sending] | undefined {
  // What a server answers is no request.
  if ((socket as { server?: unknown }).server) return undefined;
  const start =
    typeof chunk === 'string' ? chunk.slice(0, HEAD_BYTES) : (chunk as Buffer).toString('latin1', 0, HEAD_BYTES);
  const [, method, target = '', host] = HEAD.exec(start) ?? [];
  if (method === undefined) return socket.remoteAddress ? tcp(socket.remoteAddress, socket.remotePort) : undefined;
  // By way of a proxy, a request names its own destination.
  if (method === 'CONNECT') return [`https://${target}`, { method }];
  return [
    target.startsWith('/') ? `${'encrypted' in socket ? 'https' : 'http'}://${host}${target}` : target,
    { method, head: start.split('\r\n\r\n', 1)[0] },
  ];
}
