import type { ClientHttp2Session } from 'node:http2';
import type { Socket, TcpNetConnectOpts } from 'node:net';
import { PassThrough } from 'node:stream';
import { shared } from '../realms';
import { setImmediate } from '../text/real-timers';
import {
  isLoopback,
  networkGuards,
  postgresGuard,
  storePorts,
  type NetworkGuard,
  type Sending,
} from '../world/network-guard';
import { watchServers } from './own-servers';
import { endQuietly, postgresServerOf } from './postgres-sockets';
import { DESTINATION, destinationOf, requestIn, requestOn, tcp, type Connected } from './read-socket';
import { Senders } from './senders';
import { isDiverted, plainSocket, services } from './services';

type Write = (this: Socket, many: boolean, data: unknown, encoding: unknown, done: (error: Error) => void) => unknown;
type Connect = (this: Socket, ...args: unknown[]) => Socket;

/** What the gate asks of one test file. */
interface TestFile {
  global: object;
  guard(): NetworkGuard | undefined;
  storePorts: ReadonlySet<number>;
  postgres: ReturnType<typeof postgresGuard>;
}

const { Socket: NodeSocket } = process.getBuiltinModule('node:net');

/** Whether a mock such as nock now answers connections themselves. Only at the socket can it then be told what leaves. */
export const areSocketsMocked = () => NodeSocket.prototype.connect !== gate().connect;

/** Shows a test file's guards all that its runs send, below any HTTP client, and notes its own servers. Returns what ends that. */
export function watchNetwork(global: object): () => void {
  const file = {
    global,
    guard: networkGuards(global).get,
    storePorts: storePorts(global),
    postgres: postgresGuard(global),
  };
  const stopWatching = watchServers(global, gate().senders);
  gate().files.add(file);
  return () => {
    stopWatching();
    gate().files.delete(file);
  };
}

/** Who sent what a server in this process has received on this socket. */
export const senderOf = (socket: Socket) => gate().senders.of(socket);

/** That module is slow to load, so this waits for the first service store. */
export const watchTls = () => gate().hookTls();

/** Node writes HTTP/2 below its sockets. That module is slow to load, so this waits for the first run. */
export const watchHttp2 = () => gate().hookHttp2();

/** There is one for the process. It stays, since a mock may have put its own hooks over it. */
const gate = () => shared('gate', hookSockets, NodeSocket);

function hookSockets() {
  const files = new Set<TestFile>();
  const [toStores, toServices, waited] = [new WeakSet<Socket>(), new WeakSet<Socket>(), new WeakSet<Socket>()];
  const senders = new Senders();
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

  /** The test file whose service store stands in for that address. */
  const diverting = (url = '') =>
    [...files].find(
      ({ global }) => services(global).hosts.size > 0 && URL.canParse(url) && isDiverted(new URL(url), global),
    );

  /** A request for a service, on a connection that does not lead to its store. */
  function bypassOf(url = ''): Error | undefined {
    const file = diverting(url);
    return file && services(file.global).refuse?.(new URL(url).host);
  }

  function divert(socket: Socket, { global }: TestFile, destination: string, args: unknown[]): Socket {
    const origin = destination.replace('tcp', 'encrypted' in socket ? 'https' : 'http');
    const port = services(global).accept?.(socket, origin);
    toServices.add(socket);
    senders.follow(socket);
    const given = args.flat();
    const { signal } = Object(given[0]) as { signal?: AbortSignal };
    return connect.call(
      socket,
      { port, host: '127.0.0.1', signal },
      ...given.filter((each) => typeof each === 'function'),
    );
  }

  prototype.connect = function (...args) {
    const destination = destinationOf(args);
    Object.defineProperty(this, DESTINATION, { value: destination, configurable: true });
    if ([...files].some((file) => [...file.storePorts].some((port) => destination === tcp('127.0.0.1', port)))) {
      toStores.add(this);
      endQuietly(this);
      return connect.apply(this, args);
    }
    try {
      const file = diverting(destination);
      if (file && destination) return divert(this, file, destination, args);
      const refusal = refusalOf(() => (destination === undefined ? undefined : [destination]));
      if (refusal) throw refusal;
    } catch (refusal) {
      // As a connection fails: later, once its maker is listening.
      setImmediate(() => this.destroy(refusal as Error));
      return Object.assign(this, { connecting: true });
    }
    if (files.size > 0 && destination && URL.canParse(destination) && isLoopback(new URL(destination)))
      senders.follow(this);
    return connect.apply(this, args);
  };
  // A request on a socket that was kept alive makes no connection.
  prototype._writeGeneric = function (many, data, encoding, done) {
    if (toStores.has(this)) return write.call(this, many, data, encoding, done);
    const chunk = many ? (data as { chunk: unknown }[])[0]?.chunk : data;
    let request: [ReturnType<typeof requestOn>] | undefined;
    const describe = () => (request ??= [requestOn(this, chunk)])[0];
    // A write that has waited for its connection comes here once more.
    if (senders.follows(this) && !waited.delete(this) && describe()?.[1]?.head !== undefined) senders.noteRequest(this);
    if (this.connecting) waited.add(this);
    if (toServices.has(this)) return write.call(this, many, data, encoding, done);
    const server = postgresServerOf(this, (this as Connected)[DESTINATION]?.match(/^tcp:\/\/(.*)/)?.[1], chunk);
    const hasServices = [...files].some(({ global }) => services(global).hosts.size > 0);
    const refusal =
      (hasServices && describe()?.[1]?.method ? bypassOf(describe()?.[0]) : undefined) ?? refusalOf(describe, server);
    return refusal ? done(refusal) : write.call(this, many, data, encoding, done);
  };
  let isTlsHooked = false;
  function hookTls(): void {
    if (isTlsHooked) return;
    isTlsHooked = true;
    const tls = process.getBuiltinModule('node:tls') as unknown as { connect(...args: unknown[]): Socket };
    const { connect: secure } = tls;
    tls.connect = function (...args) {
      const [first, second] = args;
      const options = Object.assign(
        typeof first === 'object' ? {} : { port: first, host: second },
        ...args.filter((each) => typeof each === 'object'),
      ) as TcpNetConnectOpts & { socket?: Socket };
      if (options.socket || !diverting(destinationOf([options]))) return secure.apply(this, args);
      return plainSocket(options, args.at(-1)).connect(options);
    };
    process.getBuiltinModule('node:module').syncBuiltinESMExports();
  }
  let sessions: ClientHttp2Session | undefined;
  function hookHttp2(): void {
    if (sessions) return;
    const { request } = (sessions = sessionPrototype());
    sessions.request = function (this: ClientHttp2Session, ...args) {
      const sent = requestIn(this, Object(args[0]) as Record<string, string>);
      const refusal = bypassOf(sent?.[0]) ?? refusalOf(() => sent);
      if (refusal) throw refusal;
      return request.apply(this, args);
    };
  }
  return { files, senders, hookHttp2, hookTls, connect: prototype.connect as unknown };
}

/** The class is not exported. This session has no socket. */
function sessionPrototype(): ClientHttp2Session {
  const createConnection = () => Object.assign(new PassThrough(), { connecting: true });
  const session = process.getBuiltinModule('node:http2').connect('http://localhost', { createConnection });
  session.destroy();
  return Object.getPrototypeOf(session) as ClientHttp2Session;
}
