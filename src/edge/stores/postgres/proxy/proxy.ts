import { EventEmitter, once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { Connection, type Target } from './connection';
import { greet } from './handshake';
import type { Host, Listener, Settings } from './host';
import { errorMessage, type Rows } from './wire';

const WRONG_PASSWORD = '28P01';
const NO_ANSWER_MS = 5000;
const FOLLOW_MS = 1000;
const BLOCKED =
  'The database of postgresStore() is not set up yet, and cannot be while the test waits for this process. Run it from "setup".';

export type ProxyEvent =
  | { kind: 'committed'; database: string; entries: Rows; client: number }
  | { kind: 'failed'; database: string; message: string }
  /** A connection waits at the shared address, which leads nowhere. */
  | { kind: 'wanted' };

/** What a connection had not finished when its database was taken from it. */
export type Unfinished = 'transaction' | 'statement' | undefined;

/**
 * A PostgreSQL server on loopback, behind which stand a store's databases. Each is known by its password. One more
 * password makes the shared address, which leads to whichever was last told to lead.
 */
export class DatabaseProxy {
  private readonly server = createServer({ noDelay: true }, (socket) => void this.accept(socket));
  private readonly databases = new Map<string, Target>();
  private readonly connections = new Set<Connection>();
  private readonly greeting = new Set<Socket>();
  private leaders: Target[] = [];
  /** Tells the connections that wait at the shared address of a leader, or of an error. */
  private readonly leading = new EventEmitter().on('error', () => {});
  private wanted: Promise<Target> | undefined;
  private noAnswer: NodeJS.Timeout | undefined;
  private accepted = 0;

  constructor(
    private readonly host: Host,
    private readonly sharedPassword: string,
    private readonly tell: (event: ProxyEvent) => void,
  ) {}

  async listen(): Promise<number> {
    await once(this.server.on('error', () => {}).listen(0, '127.0.0.1'), 'listening');
    return (this.server.address() as { port: number }).port;
  }

  async create(id: string, extensions: readonly string[], likely: readonly string[] = []): Promise<void> {
    this.databases.set(id, { database: await this.host.create(this.listenerOf(id), extensions, likely), settings: [] });
  }

  async copy(id: string, from: string, isSpare = false): Promise<void> {
    const { database, settings, takeLog } = this.find(from);
    const target = { database: await database.copy({ ...this.listenerOf(id), takeLog }), settings, isSpare };
    this.databases.set(id, target);
    if (!isSpare) return;
    this.leaders.unshift(target);
    this.leading.emit('leader', this.leaders.at(-1));
  }

  ask(id: string, sql: string, copied?: string): Promise<Rows[]> {
    return this.find(id).database.ask(sql, copied);
  }

  async isStoreRole(name: string): Promise<boolean> {
    return this.host.isStoreRole?.(name) ?? false;
  }

  async lead(id: string): Promise<void> {
    const target = this.find(id);
    this.leaders = [...this.leaders.filter((each) => each !== target), target];
    this.leading.emit('leader', target);
    const shared = [...this.connections].filter(({ password }) => password === this.sharedPassword);
    if (shared.some(({ isBusy }) => isBusy)) await this.settle(id, FOLLOW_MS);
    await Promise.all(shared.map((connection) => connection.follow()));
  }

  maySetSequences(id: string): boolean {
    return this.find(id).maySetSequences ?? false;
  }

  /** The answer to `wanted`: a database is being set up, or could not be. */
  answerWanted(failure?: string): void {
    clearTimeout(this.noAnswer);
    if (failure !== undefined) this.leading.emit('error', new Error(failure));
  }

  /** Waits for the statements that have arrived. The result differs from the last if anything was sent in between. */
  async settle(id: string, limitMs: number): Promise<number> {
    const deadline = performance.now() + limitMs;
    const reaching = () => [...this.connections].filter(({ password }) => [id, this.sharedPassword].includes(password));
    // Sockets are read between two of these.
    await setImmediate();
    await setImmediate();
    while (reaching().some(({ isBusy }) => isBusy) && performance.now() < deadline) await sleep(1);
    await Promise.all(reaching().map((connection) => connection.hearNotifications()));
    return reaching().reduce((sum, { activity }) => sum + activity, this.accepted + this.greeting.size);
  }

  /** Ends the sessions of all but us, and takes no more. */
  async hangUp(id: string): Promise<Unfinished> {
    const target = this.find(id);
    target.isClosed = true;
    this.leaders = this.leaders.filter((each) => each !== target);
    const own = [...this.connections].filter((connection) => connection.target === target);
    const isBusy = own.some((connection) => connection.isBusy);
    const isInTransaction = own.some((connection) => connection.isInTransaction);
    const detached = own.map((connection) => connection.detach());
    for (const connection of this.connections) if (connection.password === id) connection.end();
    await Promise.all(detached);
    return isBusy ? 'statement' : isInTransaction ? 'transaction' : undefined;
  }

  async freeze(id: string, takeLog: string, settings: Settings): Promise<void> {
    Object.assign(this.find(id), { takeLog, settings });
    await this.hangUp(id);
    await this.find(id).database.freeze();
  }

  async drop(id: string): Promise<void> {
    const { database } = this.find(id);
    await this.hangUp(id);
    this.databases.delete(id);
    await database.drop();
  }

  async close(): Promise<void> {
    this.server.close();
    for (const socket of this.greeting) socket.destroy();
    for (const connection of this.connections) connection.end();
    await this.host.close?.();
  }

  private find(id: string): Target {
    const target = this.databases.get(id);
    if (!target) throw new Error('The database has been dropped.');
    return target;
  }

  private listenerOf(database: string): Listener {
    return {
      committed: (entries, client) => this.tell({ kind: 'committed', database, entries, client }),
      fail: (message) => this.tell({ kind: 'failed', database, message }),
    };
  }

  private async accept(socket: Socket): Promise<void> {
    const id = ++this.accepted;
    // A client that goes away is no fault of the store's, and its socket closes.
    this.greeting.add(socket.on('error', () => {}));
    const greeting = await greet(socket).catch(() => undefined);
    this.greeting.delete(socket);
    if (!greeting || 'cancel' in greeting) {
      if (greeting) for (const connection of this.connections) connection.cancel(greeting.cancel);
      socket.destroy();
      return;
    }
    const { password, settings } = greeting;
    const own = this.databases.get(password);
    if (password !== this.sharedPassword && (!own || own.isClosed)) {
      const text =
        'The run or the "setup" that this address was for has ended. Await every query, and read "url" of postgresStore() anew in each run.';
      socket.end(errorMessage('FATAL', WRONG_PASSWORD, text));
      return;
    }
    const route = () => own ?? this.leaders.at(-1) ?? (this.wanted ??= this.want());
    const connection = new Connection(id, password, socket, settings, route);
    this.connections.add(connection);
    socket.on('close', () => this.connections.delete(connection));
    await connection.start();
  }

  private async want(): Promise<Target> {
    this.noAnswer = setTimeout(() => this.answerWanted(BLOCKED), NO_ANSWER_MS);
    this.tell({ kind: 'wanted' });
    const [target] = (await once(this.leading, 'leader').finally(() => {
      clearTimeout(this.noAnswer);
      this.wanted = undefined;
    })) as [Target];
    return target;
  }
}
