import { join } from 'node:path';
import { MessageChannel, receiveMessageOnPort, Worker } from 'node:worker_threads';
import { memoizeWeakly } from '../../../util/memoize';
import { outsideAllRuns } from '../../../util/scope/context';
import { PACKAGE_ROOT } from '../../../util/text/package-root';
import { sleep } from '../../../util/text/real-timers';
import { realElapsed } from '../../../util/text/real-now';
import { currentWatcher } from '../../../core/world/watcher';
import { storePorts } from '../../servers';
import type { RedisSnapshot } from './keyspace';
import type { Methods, Reply, ThreadOptions } from './main';

const ANSWER_MS = 30_000;
/** A client that polls with no pause is never quiet. What it writes after this is still found, as a late write. */
const SETTLE_MS = 2000;
const QUIET_LOOKS = 2;

const portOf = (url: string) => Number(new URL(url).port);

/** The way from the test's thread to Redis. Each call blocks until it is answered. */
export class RedisThread {
  /** The number by which the thread knows a snapshot. */
  readonly idOf = memoizeWeakly((snapshot: RedisSnapshot) => this.call('keep', snapshot));
  private readonly channel = new MessageChannel();
  private readonly answered = new Int32Array(new SharedArrayBuffer(4));
  private readonly ports = new Set<number>();
  private readonly worker: Worker;
  private failure: Error | undefined;

  constructor() {
    const workerData: ThreadOptions = { port: this.channel.port2, answered: this.answered };
    const file = join(PACKAGE_ROOT, 'dist', 'edge', 'stores', 'redis-thread.js');
    const start = () => new Worker(file, { workerData, transferList: [workerData.port], execArgv: [] });
    // The thread serves every run, and must not keep the async context of the one that first needed it.
    this.worker = outsideAllRuns(start).on('error', (error) => (this.failure = error));
    this.worker.unref();
  }

  call<Name extends keyof Methods>(method: Name, ...args: Parameters<Methods[Name]>) {
    if (this.failure) throw this.failure;
    Atomics.store(this.answered, 0, 0);
    this.channel.port1.postMessage([method, args]);
    // A wake-up may be left over from the last reply.
    while (Atomics.load(this.answered, 0) === 0) {
      if (Atomics.wait(this.answered, 0, 0, ANSWER_MS) === 'timed-out')
        throw (this.failure = new Error(`Redis did not answer within ${ANSWER_MS / 1000} seconds.`));
    }
    const { result, error } = receiveMessageOnPort(this.channel.port1)?.message as Reply;
    if (error !== undefined) throw new Error(error);
    return result as Awaited<ReturnType<Methods[Name]>>;
  }

  /** Lets runs reach the server at this address. */
  admit(url: string): void {
    for (const ports of [this.ports, storePorts()]) ports.add(portOf(url));
  }

  stop(url: string): void {
    for (const ports of [this.ports, storePorts()]) ports.delete(portOf(url));
    this.call('stop', url);
  }

  /** Waits until commands stop coming. A client that is blocked, as by BRPOP, sends none. */
  async settle(url: string): Promise<void> {
    const deadline = realElapsed() + SETTLE_MS;
    for (let [last, quiet] = [this.call('activity', url), 0]; quiet < QUIET_LOOKS && realElapsed() < deadline;) {
      await sleep(1);
      const now = this.call('activity', url);
      [last, quiet] = [now, now === last ? quiet + 1 : 0];
    }
  }

  async close(): Promise<void> {
    if (!this.failure) this.call('stopAll');
    this.failure = new Error('The test file of this store has ended.');
    for (const port of this.ports) storePorts().delete(port);
    await this.worker.terminate();
  }
}

/** `beforeEnd` may still use the thread. */
export function threadForFile(beforeEnd?: () => void): RedisThread {
  const thread = new RedisThread();
  currentWatcher()?.onFileEnd(async () => {
    try {
      beforeEnd?.();
    } finally {
      await thread.close();
    }
  });
  return thread;
}
