import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { MessageChannel, receiveMessageOnPort, Worker, type MessagePort } from 'node:worker_threads';
import { storePorts } from '../../servers';
import { nextTurn } from '../../../util/text/real-timers';
import { PACKAGE_ROOT } from '../../../util/text/package-root';
import type { Method, Reply, Request, ThreadOptions } from './proxy/main';
import type { DatabaseProxy, ProxyEvent } from './proxy/proxy';
import type { Ask } from './sql';

const START_MS = 30_000;

export type DatabaseEvent = Exclude<ProxyEvent, { kind: 'wanted' }>;

export const newPassword = () => randomBytes(16).toString('hex');

export type Called<Name extends Method> = Promise<Awaited<ReturnType<DatabaseProxy[Name]>>>;

/** A store's proxy, as a test file reaches it. A database's id is its password. */
export abstract class ProxyAccess {
  port = 0;
  /** The database to which the shared address was last told to lead. */
  leader: string | undefined;

  /** `listeners` are by database. */
  constructor(
    readonly sharedPassword = newPassword(),
    readonly listeners = new Map<string, (event: DatabaseEvent) => void>(),
  ) {}

  abstract call<Name extends Method>(method: Name, ...args: Parameters<DatabaseProxy[Name]>): Called<Name>;

  /** Hears at once of all that the proxy has said. It tells of a commit before it answers the app. */
  abstract catchUp(): void;

  urlOf(password: string): string {
    return `postgresql://postgres:${password}@127.0.0.1:${this.port}/postgres`;
  }

  get sharedUrl(): string {
    return this.urlOf(this.sharedPassword);
  }

  askOn(database: string): Ask {
    return (sql, copied) => this.call('ask', database, sql, copied) as ReturnType<Ask>;
  }
}

/** A proxy in a thread of this process. */
export class ProxyThread extends ProxyAccess {
  onEvent = (event: DatabaseEvent): void => this.listeners.get(event.database)?.(event);
  private readonly worker: Worker;
  private readonly channel: MessagePort;
  private readonly waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  private sent = 0;
  private failure: Error | undefined;

  /** Blocks until the thread listens, since the app may read its address in the next line. */
  constructor(
    url: string | undefined,
    private readonly onWanted: () => void,
  ) {
    super();
    const { port1, port2 } = new MessageChannel();
    const listening = new Int32Array(new SharedArrayBuffer(4));
    const cacheFolder = join(process.cwd(), 'node_modules', '.cache', 'agent-scenarios');
    const workerData: ThreadOptions = { port: port2, listening, sharedPassword: this.sharedPassword, url, cacheFolder };
    const file = join(PACKAGE_ROOT, 'dist', 'edge', 'stores', 'postgres-proxy.js');
    this.worker = new Worker(file, { workerData, transferList: [port2], execArgv: [] });
    this.worker.on('error', (error) => this.stop(error)).unref();
    this.channel = port1.on('message', (reply: Reply) => this.hear(reply));
    this.channel.unref();
    Atomics.wait(listening, 0, 0, START_MS);
    this.port = listening[0] ?? 0;
    if (this.port <= 0) throw new Error('postgresStore() could not listen on 127.0.0.1.');
    storePorts().add(this.port);
  }

  call<Name extends Method>(method: Name, ...args: Parameters<DatabaseProxy[Name]>): Called<Name> {
    if (this.failure) return Promise.reject(this.failure);
    this.channel.ref();
    this.channel.postMessage([++this.sent, method, args] satisfies Request);
    return new Promise((resolve, reject) => this.waiting.set(this.sent, { resolve, reject }));
  }

  catchUp(): void {
    for (let next; !this.failure && (next = receiveMessageOnPort(this.channel));) this.hear(next.message as Reply);
  }

  async close(): Promise<void> {
    try {
      if (!this.failure) await this.call('close');
    } finally {
      this.catchUp();
      this.stop(new Error('The test file of this store has ended.'));
      await this.worker.terminate();
      storePorts().delete(this.port);
      // The app's drivers are to hear that their connections have ended while they can still act on it.
      await nextTurn();
      await nextTurn();
    }
  }

  private hear(reply: Reply): void {
    if (reply.kind === 'wanted') return this.onWanted();
    if (reply.kind !== 'reply') return this.onEvent(reply);
    const { number, result, error } = reply;
    const caller = this.waiting.get(number);
    this.waiting.delete(number);
    if (this.waiting.size === 0) this.channel.unref();
    if (error) caller?.reject(Object.assign(new Error(), error));
    else caller?.resolve(result);
  }

  private stop(failure: Error): void {
    this.failure ??= failure;
    for (const { reject } of this.waiting.values()) reject(failure);
    this.waiting.clear();
    this.channel.close();
  }
}
