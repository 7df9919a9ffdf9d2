import { letterOf, queryOf, rowsOf, typeOf, type Message, type Rows } from './wire';

/** By name, in the order in which they are to be set. */
export type Settings = readonly (readonly [name: string, value: string])[];

/** Where a store's databases are kept: in PGlite, or on a server. */
export interface Host {
  /** An empty database. PGlite must be told of extensions as it starts, and loads the likely ones if they are installed. */
  create(listener: Listener, extensions: readonly string[], likely: readonly string[]): Promise<Database>;
  /** Whether a role that exists was made by a store, and not by the server's owner. */
  isStoreRole?(name: string): Promise<boolean>;
  close?(): Promise<void>;
}

export interface Listener {
  /** The SQL that takes the entries out of the change log, once there is one. */
  takeLog?: string;
  /** Hears of committed rows before the client that committed them does. */
  committed(entries: Rows, client: number): void;
  /** For what the database cannot do as a server of the app's own would. */
  fail(message: string): void;
}

export interface Database {
  /** On a session that is ours. */
  ask(sql: string, copied?: string): Promise<Rows[]>;
  connect(client: Client): Promise<Session>;
  /** After this, the database takes no more statements, and can be copied. */
  freeze(): Promise<void>;
  copy(listener: Listener): Promise<Database>;
  drop(): Promise<void>;
}

/** Whoever has a session. */
export interface Client {
  /** Ours is 0, and its statements are not followed by a look at the log. */
  id: number;
  settings: Settings;
  hear(messages: readonly Message[]): void;
  /** The database has ended the session. */
  lost(): void;
}

export interface Session {
  /** What a server reports of itself to a new connection. */
  parameters: Settings;
  send(messages: readonly Message[]): void;
  /** Those that it listens on, unless it is busy. Its client has then heard of all that was sent on them. */
  channels(): Promise<string[] | undefined>;
  cancel?(): void;
  close(): Promise<void>;
}

/** Our own session on a database, which takes one query at a time. */
export class OwnSession {
  private session: Promise<Session> | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private answer: Message[] = [];
  private waiting: { resolve(answer: Message[]): void; reject(error: Error): void } | undefined;
  private isLost = false;

  constructor(private readonly open: Database['connect']) {}

  ask(sql: string, copied?: string): Promise<Rows[]> {
    const asked = this.queue.then(async () => {
      const session = await (this.session ??= this.connect());
      const answer = new Promise<Message[]>((resolve, reject) => (this.waiting = { resolve, reject }));
      if (this.isLost) this.lose();
      else session.send(queryOf(sql, copied));
      return rowsOf(await answer);
    });
    this.queue = asked.catch(() => {});
    return asked;
  }

  async close(): Promise<void> {
    const session = await this.session?.catch(() => undefined);
    await session?.close();
    this.lose();
  }

  private connect(): Promise<Session> {
    const hear = (messages: readonly Message[]) => {
      for (const message of messages) {
        this.answer.push(message);
        if (typeOf(message) === 'Z') this.waiting?.resolve(this.answer.splice(0));
      }
    };
    return this.open({ id: 0, settings: [], hear, lost: () => this.lose() });
  }

  private lose(): void {
    this.isLost = true;
    this.waiting?.reject(new Error('The connection to the database was lost.'));
  }
}

export const isIdleAfter = (message: Message) => typeOf(message) === 'Z' && letterOf(message) === 'I';
