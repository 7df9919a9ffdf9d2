import { randomInt } from 'node:crypto';
import { createServer, type Socket } from 'node:net';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { Connection, type Target } from './connection';
import { greet } from './handshake';
import type { Database, Host, Listener, Settings } from './host';
import { errorMessage, type Rows } from './wire';

const WRONG_PASSWORD = '28P01';
const NO_ANSWER_MS = 5000;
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
  /** The databases that take connections. */
  private readonly open = new Set<Target>();
  private readonly connections = new Map<Connection, { password: string; key: number }>();
  private readonly greeting = new Set<Socket>();
  private leaders: Target[] = [];
  private wanted: { target: Promise<Target>; settle(target: Target | Error): void; timer: NodeJS.Timeout } | undefined;
  private accepted = 0;

  constructor(
    private readonly host: Host,
    private readonly sharedPassword: string,
    private readonly tell: (event: ProxyEvent) => void,
  ) {}

  listen(): Promise<number> {
    return new Promise((resolve, reject) =>
      this.server
        .on('error', reject)
        .listen(0, '127.0.0.1', () => resolve((this.server.address() as { port: number }).port)),
    );
  }

  async create(id: string, needed: readonly string[], likely: readonly string[] = []): Promise<void> {
    this.add(id, await this.host.create({ needed, likely }, this.listenerOf(id)), [], false);
  }

  async copy(id: string, from: string, options: { takeLog: string; settings: Settings; isSpare: boolean }) {
    const database = await this.find(from).database.copy({ ...this.listenerOf(id), takeLog: options.takeLog });
    const target = this.add(id, database, options.settings, options.isSpare);
    if (!options.isSpare) return;
    this.leaders.unshift(target);
    this.wanted?.settle(this.leaders.at(-1) as Target);
  }

  ask(id: string, sql: string, copied?: string): Promise<Rows[]> {
    return this.find(id).database.ask(sql, copied);
  }

  isStoreRole(name: string): Promise<boolean> {
    return this.host.isStoreRole(name);
  }

  lead(id: string): void {
    const target = this.find(id);
    this.leaders = [...this.leaders.filter((each) => each !== target), target];
    this.wanted?.settle(target);
  }

  /** The answer to `wanted`: a database is being set up, or could not be. */
  answerWanted(failure?: string): void {
    clearTimeout(this.wanted?.timer);
    if (failure !== undefined) this.wanted?.settle(new Error(failure));
  }

  /** Waits for the statements that have arrived. The result differs from the last if anything was sent in between. */
  async settle(id: string, limitMs: number): Promise<number> {
    const deadline = performance.now() + limitMs;
    const reaching = () =>
      [...this.connections].flatMap(([each, { password }]) =>
        [id, this.sharedPassword].includes(password) ? each : [],
      );
    // Sockets are read between two of these.
    await setImmediate();
    await setImmediate();
    while (reaching().some(({ isBusy }) => isBusy) && performance.now() < deadline) await sleep(1);
    return reaching().reduce((sum, { activity }) => sum + activity, this.accepted + this.greeting.size);
  }

  /** Ends the sessions of all but us, and takes no more. */
  async hangUp(id: string): Promise<Unfinished> {
    const target = this.find(id);
    this.open.delete(target);
    this.leaders = this.leaders.filter((each) => each !== target);
    const own = [...this.connections.keys()].filter((connection) => connection.target === target);
    const isBusy = own.some((connection) => connection.isBusy);
    const isInTransaction = own.some((connection) => connection.isInTransaction);
    const detached = own.map((connection) => connection.detach());
    for (const [connection, { password }] of this.connections) if (password === id) connection.end();
    await Promise.all(detached);
    return isBusy ? 'statement' : isInTransaction ? 'transaction' : undefined;
  }

  async freeze(id: string): Promise<void> {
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
    for (const connection of this.connections.keys()) connection.end();
    await this.host.close();
  }

  private add(id: string, database: Database, settings: Settings, isSpare: boolean): Target {
    const target = { database, settings, isSpare };
    this.databases.set(id, target);
    this.open.add(target);
    return target;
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
      for (const [connection, { key }] of this.connections)
        if (connection.id === greeting?.cancel.id && key === greeting.cancel.key) connection.cancel();
      socket.destroy();
      return;
    }
    const { password, settings } = greeting;
    const own = this.databases.get(password);
    if (password !== this.sharedPassword && !(own && this.open.has(own))) {
      const text =
        'The run or the "setup" that this address was for has ended. Await every query, and read "url" of postgresStore() anew in each run.';
      socket.end(errorMessage('FATAL', WRONG_PASSWORD, text));
      return;
    }
    const connection = new Connection(id, socket, settings, () => own ?? this.leaders.at(-1) ?? this.want());
    const key = randomInt(2 ** 31);
    this.connections.set(connection, { password, key });
    socket.on('close', () => this.connections.delete(connection));
    await connection.start(key);
  }

  private want(): Promise<Target> {
    if (this.wanted) return this.wanted.target;
    let settle!: (target: Target | Error) => void;
    const target = new Promise<Target>((resolve, reject) => {
      settle = (outcome) => {
        clearTimeout(timer);
        this.wanted = undefined;
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
      };
    });
    const timer = setTimeout(() => settle(new Error(BLOCKED)), NO_ANSWER_MS);
    this.wanted = { target, settle, timer };
    this.tell({ kind: 'wanted' });
    return target;
  }
}
