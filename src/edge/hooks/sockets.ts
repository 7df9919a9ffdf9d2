import dgram from 'node:dgram';
import type { ClientHttp2Session } from 'node:http2';
import { syncBuiltinESMExports } from 'node:module';
import { Socket, type TcpNetConnectOpts } from 'node:net';
import { PassThrough } from 'node:stream';
import { intercept } from '../../util/intercept';
import { setImmediate } from '../../util/text/real-timers';
import { addressOf, isLoopback } from '../addresses';
import { tunnelRequest } from '../child/proxy-variables';
import { storePorts } from '../servers';
import { isDiverted, plainSocket, services } from '../services';
import { check, currentGuard, refusalOf, unchecked, watched, type Watched } from './checkpoint';
import { endQuietly, isGoodbye, speaksPostgres } from './postgres-sockets';
import { DESTINATION, destinationOf, IS_RELAYED, requestIn, requestOn } from './read-socket';
import type { Senders } from './senders';

type Chunk = string | Buffer;
type Write = (this: Socket, many: boolean, data: unknown, encoding: unknown, done: (error: Error) => void) => unknown;
type Connect = (this: Socket, ...args: unknown[]) => Socket;

/** The pipes to children, each with what must be done before it is written to. */
export const childPipes = new WeakMap<object, (chunk: Chunk) => void>();

/** The test file whose service store stands in for that address. */
const diverting = (url = '') =>
  [...watched].find(
    ({ global }) => services(global).hosts.size > 0 && URL.canParse(url) && isDiverted(new URL(url), global),
  );

/** Throws for a request to a service, on a connection that does not lead to its store. */
function checkBypass(url = ''): void {
  const file = diverting(url);
  const refusal = file && services(file.global).refuse?.(new URL(url).host);
  if (refusal) throw refusal;
}

const routeTo = (destination: string | undefined) => {
  const guard = currentGuard();
  return destination === undefined ? undefined : unchecked(() => guard?.route?.(destination));
};

const isStore = (destination: string | undefined) =>
  [...watched].some(({ global }) =>
    [...storePorts(global)].some((port) => destination === addressOf('tcp', '127.0.0.1', port)),
  );

/** Shows the gate all that is sent by TCP or a socket's path, below any client. Gives the hook on `connect`. */
export function hookSockets(senders: Senders): unknown {
  const [toStores, toServices, waited] = [new WeakSet<Socket>(), new WeakSet<Socket>(), new WeakSet<Socket>()];
  const prototype = Socket.prototype as unknown as { connect: Connect; _writeGeneric?: Write };
  // Node's own, and private. Mocks that work at the socket replace it too, so what reaches it does go out.
  const { connect, _writeGeneric: write } = prototype;
  if (!write)
    throw new Error(`agent-scenarios cannot watch sockets on Node ${process.version}. Use a version from 20 to 26.`);

  function divert(socket: Socket, { global }: Watched, destination: string, args: unknown[]): Socket {
    const origin = destination.replace('tcp', 'encrypted' in socket ? 'https' : 'http');
    const port = services(global).accept?.(socket, origin);
    toServices.add(socket);
    senders.follow(socket);
    return connectTo(socket, port, args);
  }

  function connectTo(socket: Socket, port: number | undefined, args: unknown[]): Socket {
    const given = args.flat();
    const { signal } = (given[0] ?? {}) as { signal?: AbortSignal };
    return connect.call(
      socket,
      { port, host: '127.0.0.1', signal },
      ...given.filter((each) => typeof each === 'function'),
    );
  }

  prototype.connect = function (...args) {
    const destination = destinationOf(args);
    Object.defineProperty(this, DESTINATION, { value: destination, configurable: true });
    const route = routeTo(destination);
    if (isStore(destination) || route === 'direct') endQuietly(this);
    if (isStore(destination) || route === 'direct' || currentGuard()?.isStore) toStores.add(this);
    if (toStores.has(this) || destination === undefined) return connect.apply(this, args);
    // TLS that has not been left out is of some other protocol than HTTP.
    if (typeof route === 'object' && !('getTLSTicket' in this)) {
      toStores.add(this);
      connectTo(this, route.port, args).write(
        tunnelRequest(destination, route, 'encrypted' in this ? 'node-tls' : 'node'),
      );
      return Object.assign(this, { [IS_RELAYED]: true });
    }
    if (watched.size > 0) hookHttp2();
    try {
      const file = diverting(destination);
      if (file) return divert(this, file, destination, args);
      check({ kind: 'network', url: destination, isConnecting: true });
    } catch (refusal) {
      // As a connection fails: later, once its maker is listening.
      setImmediate(() => this.destroy(refusal as Error));
      return Object.assign(this, { connecting: true });
    }
    if (watched.size > 0 && URL.canParse(destination) && isLoopback(new URL(destination))) senders.follow(this);
    return connect.apply(this, args);
  };

  // A request on a socket that was kept alive makes no connection.
  prototype._writeGeneric = function (many, data, encoding, done) {
    const chunks = many ? (data as { chunk: Chunk }[]).map(({ chunk }) => chunk) : [data as Chunk];
    const chunk = chunks.find(({ length }) => length > 0);
    if (toStores.has(this) || chunk === undefined) return write.call(this, many, data, encoding, done);
    let read: [ReturnType<typeof requestOn>] | undefined;
    const request = () => (read ??= [requestOn(this, chunk)])[0];
    // A write that has waited for its connection comes here once more.
    if (senders.follows(this) && !waited.delete(this) && request()?.head !== undefined) senders.noteRequest(this);
    if (this.connecting) waited.add(this);
    const isPostgres = speaksPostgres(this, chunk);
    if (toServices.has(this) || (isPostgres && isGoodbye(chunk))) return write.call(this, many, data, encoding, done);
    const refusal = refusalOf(() => {
      childPipes.get(this)?.(chunk);
      const hasServices = [...watched].some(({ global }) => services(global).hosts.size > 0);
      if (hasServices && request()?.method) checkBypass(request()?.url);
      const effect = currentGuard() && request();
      if (effect) check({ ...effect, isPostgres });
    });
    return refusal ? done(refusal) : write.call(this, many, data, encoding, done);
  };
  return prototype.connect;
}

export function hookDatagrams(): void {
  const peers = new WeakMap<object, string>();
  const addressIn = ([port, host]: unknown[]) =>
    addressOf('udp', (typeof host === 'string' && host) || 'localhost', port);
  function refusing(socket: object, args: unknown[], url: string, isConnecting: boolean): Error | undefined {
    const refusal = refusalOf(() => check({ kind: 'network', url, isConnecting }));
    const callback = args.at(-1);
    const tell = (): unknown =>
      typeof callback === 'function' ? callback(refusal) : (socket as dgram.Socket).emit('error', refusal);
    if (refusal) process.nextTick(tell);
    return refusal;
  }
  intercept(dgram.Socket.prototype, 'connect', (call, args, socket) => {
    if (refusing(socket, args, addressIn(args), true)) return undefined;
    peers.set(socket, addressIn(args));
    return call();
  });
  intercept(dgram.Socket.prototype, 'disconnect', (call, _, socket) => {
    peers.delete(socket);
    return call();
  });
  intercept(dgram.Socket.prototype, 'send', (call, args, socket) => {
    // An offset and a length may stand before the port.
    const url = peers.get(socket) ?? addressIn(args.slice(args[3] && typeof args[3] !== 'function' ? 3 : 1));
    return refusing(socket, args, url, false) ? undefined : call();
  });
}

type TlsOptions = TcpNetConnectOpts & { socket?: Socket; ALPNProtocols?: unknown };

/** HTTP/1.1, or the one API of a model whose client speaks only HTTP/2. */
function isForRelay(options: TlsOptions): boolean {
  const { ALPNProtocols: protocols, port, host = '' } = options;
  if (protocols) return String(protocols).includes('http/1.1') || host.startsWith('bedrock');
  return Number(port) === 443 || '_agentKey' in options || 'headers' in options;
}

let isTlsHooked = false;

/** That module is slow to load, so this waits for the first service store, or for a child with a relay. */
export function hookTls(): void {
  if (isTlsHooked) return;
  isTlsHooked = true;
  intercept(process.getBuiltinModule('node:tls'), 'connect', (call, args) => {
    const [first, second] = args;
    const options = Object.assign(
      typeof first === 'object' ? {} : { port: first, host: second },
      ...args.filter((each) => typeof each === 'object'),
    ) as TlsOptions;
    const destination = destinationOf([options]);
    const isRelayed = () => isForRelay(options) && typeof routeTo(destination) === 'object';
    if (options.socket || !(diverting(destination) ?? isRelayed())) return call();
    return plainSocket(options, args.at(-1)).connect(options);
  });
  syncBuiltinESMExports();
}

let isHttp2Hooked = false;

/** Node writes HTTP/2 below its sockets. That module is slow to load, so this waits for the first connection. */
function hookHttp2(): void {
  if (isHttp2Hooked) return;
  isHttp2Hooked = true;
  // The class is not exported. This session has no socket.
  const createConnection = () => Object.assign(new PassThrough(), { connecting: true });
  const sample = process.getBuiltinModule('node:http2').connect('http://localhost', { createConnection });
  sample.destroy();
  intercept(Object.getPrototypeOf(sample) as object, 'request', (call, [headers], session) => {
    const effect = requestIn(session as ClientHttp2Session, (headers ?? {}) as Record<string, string>);
    checkBypass(effect?.url);
    if (effect) check(effect);
    return call();
  });
}
