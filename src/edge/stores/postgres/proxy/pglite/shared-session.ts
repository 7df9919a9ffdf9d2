import { messageOf as textOfError } from '../../../../../util/text/message-of';
import { quoted } from '../../../tables';
import { NEEDS_SERVER } from '../../sql';
import { isIdleAfter, type Client, type Listener, type Session } from '../host';
import {
  endsBatch,
  errorMessage,
  errorOf,
  letterOf,
  messageOf,
  READY,
  sqlRunBy,
  SYNC,
  textOf,
  typeOf,
  type Message,
} from '../wire';
import type { Backend } from './backend';
import type { SessionState, SessionStates } from './session-states';

const LOOK_EVERY_MS = 25;
const STUCK_AFTER_MS = 3000;
const STATEMENT_LIMIT_MS = 30_000;
/** A statement that is quicker is not held against statement_timeout. */
const NOTICED_MS = 20;
const [NOT_SUPPORTED, READ_ONLY] = ['0A000', '25006'];

const STUCK =
  'A query waited for a transaction that its own run had left open, and PGlite has only one connection. End that ' +
  'transaction, or make the query through its client. If it is meant to run beside it:';

const FAILING = messageOf('P', '', '?', Buffer.alloc(2));

interface Member extends SessionState {
  queue: Message[];
  /** A batch has been refused, and the rest of that is still to come. */
  isSkipping?: boolean;
  channels: string[];
  /** The statements of its transaction that have LISTEN in them. */
  listening: string[];
}

/** Lets the connections of one run use its backend, one transaction at a time. */
export class SharedSession {
  private readonly members = new Set<Member>();
  /** The member that is in a transaction or a batch. */
  private holder: Member | undefined;
  private heldSince = 0;
  private longestMs = 0;
  private timer: NodeJS.Timeout | undefined;
  /** The members whose next batch cannot go beside the open transaction. */
  private readonly blocked = new Set<Member>();
  /** What the one session listens on, for all of its members. */
  private channels: string[] = [];
  private isWorking = false;
  private broken: string | undefined;

  constructor(
    private readonly backend: Backend,
    private readonly states: SessionStates,
    private readonly listener: Listener,
  ) {}

  connect(client: Client): Pick<Session, 'send' | 'channels' | 'close'> {
    const member = this.join({ client, settings: client.settings, statements: new Map() });
    return {
      send: (messages) => {
        for (const message of messages) member.queue.push(message);
        this.work();
      },
      channels: async () => member.channels,
      close: async () => {
        member.isClosed = true;
        this.members.delete(member);
        if (this.holder !== member) return;
        this.rollBack();
        this.work();
      },
    };
  }

  close(): void {
    clearTimeout(this.timer);
    this.members.clear();
  }

  private join(state: Omit<SessionState, 'isClosed'>): Member {
    const member = { ...state, isClosed: false, queue: [], channels: [], listening: [] };
    this.members.add(member);
    return member;
  }

  private rollBack(): void {
    this.holder = undefined;
    if (this.broken !== undefined) return;
    // A Sync would commit what a batch has done so far, unless that has failed.
    this.backend.send([FAILING]);
    this.backend.send([SYNC]);
    this.backend.ask('rollback');
  }

  private work(): void {
    if (this.isWorking) return;
    this.isWorking = true;
    try {
      for (let next; (next = this.holder ?? this.waiting[0]) && next.queue.length > 0;) this.serve(next);
    } finally {
      this.isWorking = false;
    }
    clearTimeout(this.timer);
    if (this.waiting.length > 0) this.timer = setTimeout(() => this.lookAtWaiting(), LOOK_EVERY_MS);
  }

  private get waiting(): Member[] {
    return [...this.members].filter(({ queue }) => queue.length > 0);
  }

  /** Answers what a member has sent, up to the end of a batch. */
  private serve(member: Member): void {
    const answer: Message[] = [];
    // The member goes to the back of the line.
    this.members.delete(member);
    this.members.add(member);
    this.blocked.delete(member);
    try {
      while (member.queue.length > 0 && !member.isSkipping && typeOf(answer.at(-1) ?? SYNC) !== 'Z')
        for (const message of this.answerNext(member)) answer.push(message);
      if (member.isSkipping) answer.push(...this.skip(member));
    } catch (error) {
      if (this.holder === member) this.rollBack();
      answer.push(...this.refuse(member, textOfError(error)));
    }
    this.heldSince = performance.now();
    // All of its connections listen in the one session, so a notification is passed to those that asked for it.
    for (const notification of answer.filter((message) => typeOf(message) === 'A')) {
      for (const { channels, client } of this.members)
        if (channels.includes(textOf(notification, 4))) client.hear([notification]);
    }
    member.client.hear(answer.filter((message) => typeOf(message) !== 'A'));
  }

  /** Throws for what PGlite cannot do. The message then stays in the queue. */
  private answerNext(member: Member): Message[] {
    const { backend, states } = this;
    if (this.broken !== undefined) throw new Error(this.broken);
    const [message] = member.queue as [Message];
    if (!this.holder) states.switchTo(backend, member);
    this.holder = member;
    const foreign = states.foreignIn(member, message);
    if (foreign) throw new Error(`In PGlite a run's connections share one session, and another has ${foreign}.`);
    const sql = sqlRunBy(member.statements, message);
    if (/\blisten\b/i.test(sql)) member.listening.push(sql.toLowerCase());

    const prelude = states.prelude(member, message).flatMap((each) => backend.send([each]));
    const rest = member.queue.findIndex((each, at) => at > 0 && !'dcf'.includes(typeOf(each)));
    const sent = member.queue.slice(0, rest < 0 ? undefined : rest);
    const own = this.run(member, sent).filter((each) => typeOf(each) !== 'Z' || endsBatch(message));
    const answer = [...prelude.filter((each) => typeOf(each) === 'E'), ...own];
    states.note(backend, member, message, answer);
    const ready = answer.find((each) => typeOf(each) === 'Z');
    if (ready) this.endBatch(member, ready);
    member.queue.splice(0, sent.length);
    return answer;
  }

  private run({ client }: Member, sent: readonly Message[]): Message[] {
    const isOfRun = client.id !== 0 && this.listener.takeLog !== undefined;
    const started = performance.now();
    let answer: Message[];
    try {
      answer = this.backend.send(
        sent,
        isOfRun && 'QE'.includes(typeOf(sent[0] as Message)) ? STATEMENT_LIMIT_MS : undefined,
      );
    } catch {
      throw new Error((this.broken = `A statement had no end after ${STATEMENT_LIMIT_MS / 1000} s in PGlite.`));
    }
    if (isOfRun) this.longestMs = Math.max(this.longestMs, performance.now() - started);
    if (sent.length === 1 && answer.some((each) => typeOf(each) === 'G'))
      throw new Error((this.broken = 'PGlite cannot wait for the rows of COPY FROM STDIN.'));
    const fatal = answer.find((each) => typeOf(each) === 'E' && each.includes('\0VFATAL\0'));
    if (fatal) throw new Error((this.broken = `PGlite has stopped: ${errorOf(fatal).message}.`));
    return answer;
  }

  private endBatch(member: Member, ready: Message): void {
    const { client } = member;
    const { backend, listener, longestMs } = this;
    this.longestMs = 0;
    if (longestMs > NOTICED_MS && letterOf(ready) !== 'E') {
      const limit = Number(backend.ask(`select setting from pg_catalog.pg_settings where name = 'statement_timeout'`));
      if (limit > 0 && longestMs > limit)
        listener.fail(
          `A statement took longer than its statement_timeout, which PGlite cannot enforce. ${NEEDS_SERVER}`,
        );
    }
    if (!isIdleAfter(ready)) return;
    const entries = client.id === 0 || listener.takeLog === undefined ? [] : backend.ask(listener.takeLog).flat();
    if (entries.length > 0) listener.committed(entries, client.id);
    if (client.id !== 0) this.noteChannels(member);
    this.holder = undefined;
  }

  /** What the session has begun or ceased to listen on is this member's doing. Only its SQL shows that it has joined another. */
  private noteChannels(member: Member): void {
    const now = this.backend.ask('select pg_catalog.pg_listening_channels()').flat(2) as string[];
    const words = member.listening.splice(0).flatMap((sql) => sql.match(/(?<=")[^"]+(?=")|[^\s;"']+/g) ?? []);
    member.channels = now.filter(
      (name) => member.channels.includes(name) || !this.channels.includes(name) || words.includes(name.toLowerCase()),
    );
    this.channels = [...new Set([...this.members].flatMap(({ channels }) => channels))];
    if (this.channels.length !== now.length || this.channels.some((name) => !now.includes(name)))
      this.backend.ask(`unlisten *; ${this.channels.map((name) => `listen ${quoted(name)};`).join('')}`);
  }

  private refuse(member: Member, problem: string): Message[] {
    const message = `${problem} ${NEEDS_SERVER}`;
    this.listener.fail(message);
    member.isSkipping = true;
    return [errorMessage('ERROR', NOT_SUPPORTED, message), ...this.skip(member)];
  }

  private skip(member: Member): Message[] {
    const end = member.queue.findIndex(endsBatch);
    member.queue.splice(0, end < 0 ? Infinity : end + 1);
    member.isSkipping = end < 0;
    return end < 0 ? [] : [READY];
  }

  private lookAtWaiting(): void {
    for (const member of this.waiting) {
      while (member.queue.length > 0 && !this.blocked.has(member)) this.answerBeside(member);
      if (member.queue.length > 0 && performance.now() - this.heldSince > STUCK_AFTER_MS)
        member.client.hear(this.refuse(member, STUCK));
    }
    this.work();
  }

  /** A server answers a read while another connection's transaction is open. So does a fork that has rolled that back. */
  private answerBeside(member: Member): void {
    const end = member.queue.findIndex(endsBatch);
    const batch = member.queue.slice(0, end < 0 ? undefined : end + 1);
    const [backend, states, answer] = [this.backend.fork(), this.states.fork(), [] as Message[]];
    let isSame = end >= 0 || batch.every((message) => typeOf(message) !== 'E');
    const beside = new SharedSession(backend, states, { takeLog: '', committed() {}, fail: () => (isSame = false) });
    try {
      beside.rollBack();
      const double = beside.join({
        client: { ...member.client, hear: (messages) => messages.forEach((message) => answer.push(message)) },
        settings: [...member.settings, ['default_transaction_read_only', 'on']],
        statements: new Map(member.statements),
      });
      states.switchTo(backend, double);
      const before = `${states.read(backend)}`;
      double.queue.push(...batch);
      beside.work();
      isSame &&= batch.every((message) => !this.states.foreignIn(member, message)) && answer.every(onlyReads);
      if (!isSame || (end >= 0 && `${states.read(backend)}` !== before)) {
        this.blocked.add(member);
        return;
      }
      member.statements = double.statements;
      member.queue.splice(0, batch.length);
      member.client.hear(answer);
    } finally {
      backend.drop();
    }
  }
}

function onlyReads(message: Message): boolean {
  const type = typeOf(message);
  if (type === 'C') return /^(SELECT|SHOW)\b/.test(textOf(message));
  return type === 'E' ? errorOf(message).code !== READ_ONLY : type !== 'Z' || isIdleAfter(message);
}
