import { copyJson } from '../../../util/json/copy-json';
import type { JsonObject } from '../../../util/json/json';
import { messageOf } from '../../../util/text/message-of';
import type { OwnCopy, OwnRun, Seed, StoreWrite } from '../../../core/state/store';
import { changedOutsideState, writtenLate } from '../tables';
import type { RedisSnapshot } from './keyspace';
import type { RedisThread } from './redis-thread';

/** A server, with the copies that are open on it. Each has the server in turn, and keeps a snapshot meanwhile. */
export class RedisServer {
  /** The last has the server. */
  private holders: RedisCopy[] = [];

  /** `idle` hears when the first copy is about to get the server, and when the last has left it. */
  constructor(
    readonly thread: RedisThread,
    readonly url: string,
    private readonly idle?: { ends?(run: OwnRun): void; begins(run: OwnRun): unknown },
  ) {
    thread.admit(url);
  }

  setUp(commands: readonly (readonly (string | number)[])[]): void {
    this.thread.call('setUp', this.url, commands);
  }

  async snapshot(): Promise<RedisSnapshot> {
    await this.thread.settle(this.url);
    return this.thread.call('snapshot', this.url);
  }

  /** The copies of this seed reset this server, unless `ownServer` gives each another when it is first reached. */
  seed(base: RedisSnapshot, wanted?: object, ownServer?: () => RedisServer): Seed {
    const { thread, url } = this;
    const start = wanted ? thread.call('edited', url, thread.idOf(base), wanted as JsonObject) : base;
    const data = Object.fromEntries(start.map(([name, { value }]) => [name, value]));
    return {
      data: copyJson(data, { subject: 'Its data', frozen: true }) as object,
      open: (run) => new RedisCopy(run as OwnRun, start, ownServer ?? this),
    };
  }

  reset(snapshot: RedisSnapshot): void {
    this.thread.call('reset', this.url, this.thread.idOf(snapshot));
  }

  takeWrites() {
    return this.thread.call('takeWrites', this.url);
  }

  isWith(copy: RedisCopy): boolean {
    return this.holders.at(-1) === copy;
  }

  hand(copy: RedisCopy): void {
    const last = this.holders.at(-1);
    if (last === copy) return;
    if (last) last.standAside(this);
    else this.idle?.ends?.(copy.run);
    this.reset(copy.snapshot);
    this.holders = [...this.holders.filter((each) => each !== copy), copy];
  }

  giveBack(copy: RedisCopy): void {
    const hadIt = this.isWith(copy);
    this.holders = this.holders.filter((each) => each !== copy);
    const last = this.holders.at(-1);
    if (hadIt && last) this.reset(last.snapshot);
    else if (hadIt) this.idle?.begins(copy.run);
  }
}

/** The names of the keys that were written, but for those that any of these runs' worlds ignores. */
export const countedKeys = (writes: readonly StoreWrite[], runs: readonly OwnRun[]) =>
  writes.flatMap(({ path }) => (runs.some((run) => run.ignores(path)) ? [] : path));

/** A run's keys. */
export class RedisCopy implements OwnCopy {
  private server: RedisServer | undefined;
  private readonly untaken: StoreWrite[] = [];

  /** `snapshot` is what the copy holds when it next gets the server. */
  constructor(
    readonly run: OwnRun,
    public snapshot: RedisSnapshot,
    private readonly source: RedisServer | (() => RedisServer),
  ) {
    if (typeof source !== 'function') this.server = source;
  }

  get url(): string {
    if (!this.server) (this.server = (this.source as () => RedisServer)()).hand(this);
    return this.server.url;
  }

  get isExposed(): boolean {
    return this.server !== undefined;
  }

  lead(): undefined {
    this.server?.hand(this);
  }

  standAside({ thread, url }: RedisServer): void {
    for (const write of this.takeWrites()) this.untaken.push(write);
    this.snapshot = thread.call('snapshot', url);
  }

  async settle(): Promise<void> {
    // A server that has ended is reported as its writes are read.
    await this.server?.thread.settle(this.server.url).catch(() => {});
  }

  takeWrites(): StoreWrite[] {
    const writes = this.server?.isWith(this) ? this.server.takeWrites() : [];
    const ofType = writes.filter(({ isOfType }) => isOfType);
    const retyped = countedKeys(ofType, [this.run]).map((name) => `the type of ${name}`);
    if (retyped.length > 0) this.run.fail(changedOutsideState(retyped));
    return [...this.untaken.splice(0), ...writes];
  }

  async close(): Promise<void> {
    try {
      // Or else a write that is on its way would go to the next run.
      await this.settle();
      const late = countedKeys(this.takeWrites(), [this.run]);
      if (late.length > 0) this.run.fail(writtenLate(late));
    } catch (error) {
      this.run.fail(`The run's writes could not be checked: ${messageOf(error)}`);
    }
    this.server?.giveBack(this);
  }
}
