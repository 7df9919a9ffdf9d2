import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { ChildRelay, Guard } from '../../core/world/guard';
import { currentWatcher } from '../../core/world/watcher';
import { outsideAllRuns } from '../../util/scope/context';
import { clockShiftMs } from '../../util/scope/other-clock';
import { isHttp } from '../addresses';
import type { Client } from '../child/proxy-variables';
import { gate } from '../gate';
import { directAddresses } from '../servers';
import { answerRequest, answerUpgrade } from './answer-request';
import { openTunnel, type Servers } from './open-tunnel';
import { Session, type Connection, type SessionOptions } from './session';

const NOT_OURS = 'HTTP/1.1 407 Proxy Authentication Required\r\nproxy-authenticate: Basic\r\nconnection: close\r\n\r\n';

/**
 * An HTTP proxy on loopback, to which a test file's children send their connections. It makes each request again in this
 * process, as a part of the child's run, so that the model, the services and the policy are the same as for code here.
 */
export class Relay {
  port: number | undefined;
  readonly started = outsideAllRuns(() => this.listen());
  private readonly sessions = new Map<string, Session>();
  /** By the stream that a server reads requests from. */
  private readonly connections = new WeakMap<object, Connection>();

  /** To be called from the code that the child is to be a part of. */
  open(guard: Guard, options?: SessionOptions): ChildRelay & { session: Session } {
    const { authority } = gate();
    const session = new Session(guard, options ?? { issue: (host) => authority.issue(host) });
    const [{ token }, shiftMs] = [session, clockShiftMs()];
    this.sessions.set(token, session);
    const relay = {
      session,
      onRequest: () => {},
      terms: () => ({
        relay: { port: this.port, token, direct: directAddresses(), authority: authority.certificate },
        clockShiftMs: shiftMs,
      }),
      close: () => void this.sessions.delete(token),
    };
    session.onRequest = () => relay.onRequest();
    return relay;
  }

  private async listen(): Promise<void> {
    const { createServer } = process.getBuiltinModule('node:http');
    const options = { maxHeaderSize: 2 ** 20, requestTimeout: 0, requireHostHeader: false };
    const server = createServer(options, (incoming, outgoing) => this.onRequest(incoming, outgoing));
    const servers: Servers = (connection, stream, version) => {
      this.connections.set(stream, connection);
      if (version === 1) return void server.emit('connection', stream);
      const answer = (incoming: unknown, outgoing: unknown) =>
        answerRequest(connection, incoming as IncomingMessage, outgoing as ServerResponse);
      process.getBuiltinModule('node:http2').createServer(answer).emit('connection', stream);
    };
    const sockets = new Set<Duplex>();
    server.on('connection', (socket: Socket) => {
      sockets.add(socket.unref().on('error', () => {}));
      socket.once('close', () => sockets.delete(socket));
    });
    server.on('connect', (incoming, socket, head) => {
      const connection = this.admit(incoming, `http://${incoming.url}`);
      if (!connection) return void socket.end(NOT_OURS);
      if (connection.client === 'program') socket.write('HTTP/1.1 200 Connection Established\r\n\r\n');
      socket.unshift(head);
      openTunnel(connection, servers);
    });
    server.on('upgrade', (incoming, socket, head) => {
      const connection = this.connections.get(socket) ?? this.admit(incoming, incoming.url ?? '');
      if (connection) answerUpgrade(connection, incoming, head);
      else socket.end(NOT_OURS);
    });
    currentWatcher()?.onFileEnd(() => {
      server.close();
      for (const socket of sockets) socket.destroy();
    });
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
    this.port = (server.address() as AddressInfo).port;
    gate().refreshChildren();
  }

  private onRequest(incoming: IncomingMessage, outgoing: ServerResponse): void {
    const { url = '', socket } = incoming;
    const known = this.connections.get(socket);
    const connection = known ?? this.admit(incoming, url === '/authority' ? 'http://127.0.0.1' : url);
    if (!connection) socket.end(NOT_OURS);
    else if (known || url !== '/authority') answerRequest(connection, incoming, outgoing);
    else
      void gate()
        .authority.start()
        .then((certificate) => outgoing.end(certificate));
  }

  /** Only a child that has been given a token is served. */
  private admit({ headers, socket }: IncomingMessage, address: string): Connection | undefined {
    const credentials = Buffer.from(headers['proxy-authorization']?.split(' ')[1] ?? '', 'base64').toString();
    const [client, token = ''] = credentials.split(':') as [Client, string?];
    const session = this.sessions.get(token);
    if (!session || !URL.canParse(address) || !isHttp(new URL(address))) return undefined;
    session.add(socket);
    return { session, client, socket, origin: new URL(new URL(address).origin) };
  }
}
