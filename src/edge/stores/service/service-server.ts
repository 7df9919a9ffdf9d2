import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { gate } from '../../gate';
import { isServedBy, services } from '../../services';
import { shared } from '../../../util/realms';
import { contextVariable, outsideAllRuns } from '../../../util/scope/context';
import { messageOf } from '../../../util/text/message-of';
import { nextTurn, setTimeout } from '../../../util/text/real-timers';
import { isUsageError, UsageError } from '../../../util/text/usage-error';
import { worldInUse, type Engine } from '../../../core/world/engine';
import { currentWatcher } from '../../../core/world/watcher';
import { MAX_BYTES } from './read-bytes';
import { engineFor, onlyRunWith, outsideRun, serveRequest } from './serve-request';
import type { ServiceCopy } from './service-copy';
import { StubWatch } from './stubs';

const routes = contextVariable('route');
/** For a client to read that its upload is too large. */
const TIME_TO_HEAR_MS = 100;

/** Where all of a test file's connections to services lead. */
class ServiceServer {
  private port: number | undefined;
  readonly started = outsideAllRuns(() => this.listen());
  /** By each store's hosts, what makes a copy for a request that is no run's. */
  readonly spares = new Map<readonly string[], () => ServiceCopy>();
  readonly stubs = new StubWatch(
    (work, engine) => this.track(work, engine),
    (socket) => this.origins.has(socket),
  );
  private readonly outsideCopies: ServiceCopy[] = [];
  private readonly origins = new WeakMap<Socket, URL>();
  /** The connections that are being made, and the requests that have not taken effect yet, each with its run if known. */
  private readonly busy = new Map<Promise<unknown>, Engine | undefined>();

  constructor() {
    Object.assign(services(), {
      accept: this.accept,
      refuse: (host: string) => this.refuse(host),
      watchFetch: this.stubs.watchFetch,
    });
  }

  /** A request that nobody awaits counts all the same. */
  async settle(isOwn: (engine: Engine) => boolean): Promise<void> {
    for (;;) {
      const waiting = [...this.busy].flatMap(([work, engine]) => (!engine || isOwn(engine) ? work : []));
      if (waiting.length === 0) return;
      await Promise.all(waiting);
    }
  }

  private async listen(): Promise<void> {
    const { createServer } = process.getBuiltinModule('node:http');
    const server = createServer({ maxHeaderSize: 2 ** 20 }, (incoming, outgoing) => this.handle(incoming, outgoing));
    server.on('connection', (socket) => socket.unref());
    server.on('clientError', (error: NodeJS.ErrnoException, socket: Socket) => {
      const isGarbled = error.code?.startsWith('HPE_') === true && error.code !== 'HPE_INVALID_EOF_STATE';
      const sender = isGarbled ? gate().senderOf(socket) : undefined;
      sender?.socket.destroy(sender.inContext(() => this.refuse(this.origins.get(sender.socket)?.host ?? '')));
      socket.destroy();
    });
    // Open streams are left silent. If they were cut, their clients would connect again, with no store in the way.
    currentWatcher()?.onFileEnd(() => {
      server.close();
      for (const copy of this.outsideCopies) copy.close();
      services().watchFetch = ({ url }) => Promise.reject(outsideRun(url));
    });
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
    this.port = (server.address() as AddressInfo).port;
  }

  private readonly accept = (socket: Socket, origin: string): number => {
    if (this.port === undefined) throw outsideRun(new URL(origin));
    this.origins.set(socket, new URL(origin));
    const made = new Promise((resolve) => socket.once('connect', resolve).once('close', resolve));
    // The request is written, and then read, each in a turn of the event loop.
    this.track(
      made
        .then(() => nextTurn())
        .then(() => nextTurn())
        .then(() => nextTurn()),
    );
    return this.port;
  };

  private handle(incoming: IncomingMessage, outgoing: ServerResponse): void {
    const sender = gate().senderOf(incoming.socket);
    const origin = sender && this.origins.get(sender.socket);
    if (!sender || !origin) {
      outgoing.destroy();
      return;
    }
    const stop = (error: unknown) => {
      const cut = () => {
        sender.socket.destroy(error as Error);
        outgoing.destroy();
      };
      const { headers, complete } = incoming;
      const mayBeEndless =
        !complete && ('transfer-encoding' in headers || Number(headers['content-length']) > MAX_BYTES);
      if (!mayBeEndless || !isUsageError(error)) return cut();
      // If it loses its connection in mid-upload, Node's `fetch` goes on reading the app's stream into memory, for ever.
      outgoing.writeHead(413, { connection: 'close', 'content-length': 0 }).flushHeaders();
      setTimeout(() => void nextTurn().then(nextTurn).then(cut), TIME_TO_HEAR_MS).unref();
    };
    const { url: target = '/' } = incoming;
    const url = new URL(URL.canParse(target) ? target : `${origin.origin}/${target.slice(1)}`);
    this.stubs.note('client', url);
    const onAnswered = () => {
      this.stubs.note('store', url);
      // A stream that the app never closes must not keep the runner from exiting.
      if (!outgoing.writableEnded) sender.socket.unref();
    };
    const spare = () => {
      const copy = [...this.spares].findLast(([hosts]) => isServedBy(hosts, origin))?.[1]();
      if (copy) this.outsideCopies.push(copy);
      return copy;
    };
    const serve = () => {
      const engine = engineFor(origin);
      const failRun = (error: unknown) => {
        if (isUsageError(error)) engine?.fail(messageOf(error));
        stop(error);
      };
      this.track(serveRequest(incoming, outgoing, origin, spare).catch(failRun).finally(onAnswered), engine);
    };
    try {
      if (sender.wasQueued) worldInUse.run(onlyRunWith(origin), serve);
      // With no route, since a model's request would wait for the one that is being answered.
      else sender.inContext(() => routes.run(undefined, serve));
    } catch (error) {
      stop(error);
    }
  }

  private track(work: Promise<unknown>, engine?: Engine): void {
    const done: Promise<unknown> = work.then(() => this.busy.delete(done));
    this.busy.set(done, engine);
  }

  private refuse(host: string): Error {
    const message =
      `The app tried to reach the service ${host} in a way that its store cannot answer, and was refused. ` +
      'Use HTTP/1.1 with no proxy, and import the file that makes the store before the app connects.';
    try {
      engineFor(new URL(`http://${host}`))?.fail(message);
    } catch {
      // That has failed each run which it may have been.
    }
    return new UsageError(message);
  }
}

export const serviceServer = () => shared('service server', () => new ServiceServer());
