import { randomInt } from 'node:crypto';
import type { Socket } from 'node:net';
import { messageOf as textOfError } from '../../../../util/text/message-of';
import { quoted } from '../../tables';
import { ConnectionSetUp } from './connection-set-up';
import type { Database, Session, Settings } from './host';
import { LogFilter } from './log-filter';
import {
  dropsStatements,
  endsBatch,
  errorMessage,
  letterOf,
  MessageReader,
  messageOf,
  READY,
  sqlRunBy,
  SYNC,
  textOf,
  typeOf,
  type Message,
} from './wire';

const CANNOT_CONNECT = '08004';
const SETS_SEQUENCE = /\b(setval|restart)\b/i;

/** A database that connections can be led to. */
export interface Target {
  database: Database;
  /** The settings that `setup` gave the database. */
  settings: Settings;
  /** For its copies: the SQL that takes the entries out of the change log. */
  takeLog?: string;
  /** The database is no run's: it answers what the app sends as it loads, and between runs. */
  isSpare?: boolean;
  /** The database takes no more connections. */
  isClosed?: boolean;
  /** A statement has said SETVAL or RESTART. */
  maySetSequences?: boolean;
}

/**
 * A connection of the app's. A pool keeps it from one run to the next, so before each transaction it asks where its
 * address now leads, and takes a new session if that has changed.
 */
export class Connection {
  target: Target | undefined;
  /** Counts all that the connection has sent and been sent. */
  activity = 0;
  /** What the client must show in order to cancel a statement. */
  private readonly key = randomInt(2 ** 31);
  private session: Session | undefined;
  private readonly inbox: Message[] = [];
  private isAttaching = false;
  private status = 'I';
  /** The last message of each batch that has not been answered, and before it the batch's Parses and Closes. */
  private unanswered: Message[] = [];
  private isInBatch = false;
  /** A driver prepares a statement once for a connection, so each new session is given them all. */
  private readonly statements = new Map<string, Message>();
  private readonly setUp = new ConnectionSetUp();
  private readonly filter = new LogFilter();
  /** A worker says LISTEN once, so each new session listens on these too. Undefined if it has never listened. */
  private channels: string[] | undefined;
  /** Its address came to lead elsewhere while it was in a transaction. */
  private isBehind = false;

  constructor(
    readonly id: number,
    readonly password: string,
    private readonly socket: Socket,
    private readonly settings: Settings,
    /** Where its address leads at the moment. */
    private readonly route: () => Target | Promise<Target>,
  ) {}

  get isBusy(): boolean {
    return !this.socket.destroyed && (this.isAttaching || this.unanswered.some(endsBatch));
  }

  get isInTransaction(): boolean {
    return this.status !== 'I' || this.isInBatch || this.unanswered.length > 0;
  }

  /** For a client that has given its password. */
  async start(): Promise<void> {
    const reader = new MessageReader();
    this.socket.on('close', () => void this.leave());
    await this.attach(this.route());
    const parameters = (this.session?.parameters ?? []).map((parameter) => messageOf('S', ...parameter));
    this.write([messageOf('R', 0), ...parameters, messageOf('K', this.id, this.key), READY]);
    this.socket.on('data', (chunk) => {
      this.activity++;
      for (const message of reader.push(chunk)) this.inbox.push(message);
      this.forward();
    });
  }

  cancel({ id, key }: { id: number; key: number }): void {
    if (id === this.id && key === this.key) this.session?.cancel?.();
  }

  /** Ends the session. The connection stays open for the next, unless something of that session would be missed there. */
  async detach(): Promise<void> {
    if (this.isInTransaction || this.setUp.isInDoubt) this.end();
    await this.leave();
  }

  /** A connection that only listens sends nothing, and so must be taken to where its address now leads. */
  async follow(): Promise<void> {
    this.isBehind = false;
    await this.readChannels();
    this.isBehind = this.isAttaching || this.isInTransaction;
    if (this.isBehind || !this.channels?.length || this.socket.destroyed) return;
    const target = this.route();
    if (target !== this.target) await this.attach(target).then(() => this.forward());
  }

  /** A server passes a notification on in its own time, unless it is asked something. */
  async hearNotifications(): Promise<void> {
    if (this.channels) await this.readChannels();
  }

  private async readChannels(session = this.session): Promise<void> {
    if (!session || this.isInTransaction || this.socket.destroyed) return;
    const channels = await session.channels();
    if (channels && (this.channels || channels.length > 0)) this.channels = channels;
  }

  end(): void {
    this.socket.destroy();
  }

  private async leave(): Promise<void> {
    const { session } = this;
    this.session = this.target = undefined;
    await this.readChannels(session);
    await session?.close();
  }

  private forward(): void {
    if (this.isAttaching || this.socket.destroyed) return;
    if (this.inbox.length === 0) return this.isBehind && !this.isInTransaction ? void this.follow() : undefined;
    const goodbye = this.inbox.findIndex((message) => typeOf(message) === 'X');
    if (goodbye === 0) return this.isBusy ? undefined : this.end();
    const target = this.isInTransaction && this.target ? this.target : this.route();
    if (target !== this.target) {
      void this.attach(target).then(() => this.forward());
      return;
    }

    const messages: Message[] = [];
    for (const message of this.inbox.splice(0, goodbye < 0 ? Infinity : goodbye)) {
      const type = typeOf(message);
      // psycopg's pipeline sends a Flush after its Sync. That opens no batch, and no Sync follows.
      if (type === 'H' && !this.isInBatch) continue;
      messages.push(message);
      if (!'dcf'.includes(type)) this.isInBatch = !endsBatch(message);
      if (endsBatch(message) || 'PC'.includes(type)) this.unanswered.push(message);
      this.setUp.sent(message);
      if (this.target && SETS_SEQUENCE.test(sqlRunBy(this.statements, message))) this.target.maySetSequences = true;
    }
    if (messages.length > 0) this.session?.send(messages);
    if (goodbye > 0) this.forward();
  }

  private async attach(next: Target | Promise<Target>): Promise<void> {
    this.isAttaching = true;
    try {
      const target = await next;
      await this.leave();
      this.setUp.begin(target.isSpare);
      const listen = this.channels?.map((channel) => `listen ${quoted(channel)};`).join('');
      const again = [
        ...this.setUp.again,
        ...(listen === undefined ? [] : [messageOf('Q', `unlisten *; ${listen}`)]),
        ...[...this.statements.values()].flatMap((parse) => [parse, SYNC]),
      ];
      let [left, done] = [again.filter(endsBatch).length, () => {}];
      const hear = (messages: readonly Message[]) => {
        if (left === 0) return this.session === session ? this.hear(messages) : undefined;
        left -= messages.filter((message) => typeOf(message) === 'Z').length;
        if (left === 0) done();
      };
      const lost = () => (this.session === session ? this.end() : undefined);
      const settings = [...target.settings, ...this.settings];
      const session: Session = await target.database.connect({ id: this.id, settings, hear, lost });
      [this.session, this.target] = [session, target];
      if (this.socket.destroyed) await this.leave();
      else if (left > 0) {
        const answered = new Promise<void>((resolve) => (done = resolve));
        session.send(again);
        await answered;
      }
    } catch (error) {
      this.inbox.length = 0;
      this.socket.end(errorMessage('FATAL', CANNOT_CONNECT, textOfError(error)), () => this.end());
    } finally {
      this.isAttaching = false;
    }
  }

  private hear(messages: readonly Message[]): void {
    for (const message of messages) this.note(message);
    this.write(messages.flatMap((message) => this.filter.pass(message)));
    this.forward();
  }

  private note(message: Message): void {
    const { unanswered, statements } = this;
    this.setUp.heard(message);
    const type = typeOf(message);
    if (type === '1' || type === '3') {
      const request = unanswered.shift() as Message;
      if (type === '1') statements.set(textOf(request), request);
      else if (letterOf(request) === 'S') statements.delete(textOf(request, 1));
    }
    // A server ignores a Sync while it waits for the rows of a COPY.
    if (type === 'G') this.unanswered = unanswered.filter((each) => typeOf(each) !== 'S');
    if (dropsStatements(message)) statements.clear();
    if (type === 'C' && textOf(message) === 'LISTEN') this.channels ??= [];
    if (type !== 'Z') return;
    unanswered.splice(0, unanswered.findIndex(endsBatch) + 1);
    this.status = letterOf(message);
  }

  private write(messages: readonly Message[]): void {
    this.activity++;
    if (this.socket.writable) this.socket.write(Buffer.concat(messages));
  }
}
