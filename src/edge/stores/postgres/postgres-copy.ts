import { performance } from 'node:perf_hooks';
import { messageOf } from '../../../util/text/message-of';
import { nextTurn } from '../../../util/text/real-timers';
import type { OwnCopy, OwnRun, OwnWrite } from '../../../core/state/store';
import { LEFT_OPEN, writtenLate } from '../tables';
import { NetWrites } from './net-writes';
import type { Reachable } from './pools';
import { newPassword, type DatabaseEvent, type ProxyAccess } from './proxy-thread';
import type { Template } from './set-up';
import { checkCopy } from './witness';

const LATE_MS = 2000;
const UNFINISHED = {
  transaction: LEFT_OPEN,
  statement: 'A statement was still in progress at the end, so its writes cannot be judged. Await it.',
};

/** A run's database. */
export class PostgresCopy implements OwnCopy, Reachable {
  private readonly id = newPassword();
  private readonly writes: NetWrites;
  private readonly taken: OwnWrite[][] = [];
  private readonly statements = new Set<Promise<unknown>>();
  /** The connections of the store's client whose last statement came from no part of the call in progress. */
  private readonly besideCall = new Set<number>();
  /** Whether code may be using the database by some other way than the store's client. */
  isExposed: boolean;

  private constructor(
    private readonly proxy: ProxyAccess,
    private readonly template: Template,
    private readonly run: OwnRun,
    private readonly hasEnv: boolean,
  ) {
    this.writes = new NetWrites(template.tables, template.data);
    this.isExposed = hasEnv;
  }

  static async open(proxy: ProxyAccess, template: Template, run: OwnRun, hasEnv: boolean): Promise<PostgresCopy> {
    const copy = new PostgresCopy(proxy, template, run, hasEnv);
    await proxy.call('copy', copy.id, template.id);
    proxy.listeners.set(copy.id, (event) => copy.hear(event));
    return copy;
  }

  urlFor(user: 'client' | 'anyone'): string {
    this.isExposed ||= user === 'anyone';
    return this.proxy.urlOf(this.id);
  }

  lead(): Promise<void> | undefined {
    if (!this.hasEnv || this.proxy.leader === this.id) return undefined;
    return this.proxy.call('lead', (this.proxy.leader = this.id));
  }

  track<T>(work: Promise<T>): Promise<T> {
    const forget = () => this.statements.delete(settled);
    const settled: Promise<unknown> = work.then(forget, forget);
    this.statements.add(settled);
    return work;
  }

  noteStatement(connection: number): void {
    this.proxy.catchUp();
    if (this.run.isBesideCall()) this.besideCall.add(connection);
    else this.besideCall.delete(connection);
  }

  fail(message: string): void {
    this.run.fail(message);
  }

  async settle(): Promise<void> {
    while (this.statements.size > 0) {
      await Promise.all(this.statements);
      // What nobody awaited may go on with another statement.
      await nextTurn();
    }
    if (this.isExposed) await this.untilQuiet(Infinity);
  }

  takeWrites(): OwnWrite[] {
    this.proxy.catchUp();
    const writes = this.writes.take();
    this.taken.push(writes);
    return writes;
  }

  async close(): Promise<void> {
    const { proxy, id } = this;
    try {
      // Or else it would go to the next run's copy.
      if (this.isExposed) await this.untilQuiet(LATE_MS);
      const unfinished = await proxy.call('hangUp', id);
      const late = this.takeWrites().map(({ path }) => path.join('/'));
      const problems = unfinished
        ? [UNFINISHED[unfinished]]
        : late.length > 0
          ? [writtenLate(late)]
          : await checkCopy(proxy.askOn(id), this.template, this.taken.flat(), await proxy.call('maySetSequences', id));
      for (const problem of problems) this.fail(problem);
    } catch (error) {
      this.fail(`The run's writes could not be checked: ${messageOf(error)}`);
    }
    proxy.listeners.delete(id);
    await proxy.call('drop', id);
  }

  /** A driver may hold a statement back for a turn of the event loop, or until it has connected. */
  private async untilQuiet(limitMs: number): Promise<void> {
    const deadline = performance.now() + limitMs;
    for (let last, now; (last === undefined || last !== now) && performance.now() < deadline;) {
      await nextTurn();
      [last, now] = [now, await this.proxy.call('settle', this.id, deadline - performance.now())];
    }
  }

  private hear(event: DatabaseEvent): void {
    if (event.kind === 'failed') this.fail(event.message);
    else this.writes.add(event.entries, this.besideCall.has(event.client));
  }
}
