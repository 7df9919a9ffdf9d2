import { createHash, randomUUID } from 'node:crypto';
import { grouped } from '../../../util/text/count';
import { isRunning, runnerProcessId } from '../../../util/text/processes';
import { realNow } from '../../../util/text/real-now';
import { setTimeout } from '../../../util/text/real-timers';
import type { ModelRequest } from '../model-request';
import { stringIn } from '../protocols/loose';
import type { Outlet } from '../source';
import { SuiteLog, type Bid, type Limits, type Result } from './suite-log';

/** How often a worker with a request waiting looks at what the others have done. */
const POLL_MS = 4;
const SWEEP_MS = 500;

/** A request's permission to go out, or why it never will. Only the first call of `end` counts. */
export type Turn = { end(result: Result): void; isDown(): boolean } | { status: number; refusal: string };

interface Waiter {
  bid: Bid;
  signals: readonly (AbortSignal | undefined)[];
  /** The time that the provider gave this very request. */
  notBefore: number;
  resolve(turn: Turn | undefined): void;
}

/**
 * Holds a test file's live requests back until the suite's limits and the provider's let them go. By way of `folder`,
 * all workers share those limits, and learn which keys a provider has turned down.
 */
export class Providers {
  readonly limits: Limits;
  private readonly log: SuiteLog;
  private readonly worker = randomUUID();
  private readonly runner = runnerProcessId();
  private queue: Waiter[] = [];
  private bids = 0;
  private lastSweep = { at: 0, waiting: 0 };

  constructor({ maxInFlight, requestsPerMinute, maxSuiteTokens, maxSuiteCost }: Limits = {}, folder?: string) {
    this.limits = { maxInFlight, requestsPerMinute, maxSuiteTokens, maxSuiteCost };
    this.log = new SuiteLog(folder);
  }

  /** The provider's words, if it has turned this request's key down for good. */
  whyKeyIsDead(request: ModelRequest): string | undefined {
    return this.log.deadKeys.get(fingerprint(request));
  }

  noteDeadKey(request: ModelRequest, reason: string): void {
    this.log.add({ deadKey: fingerprint(request), reason }, realNow());
  }

  /** A request with `notBefore` is a retry, and comes first. Rejects if it or its run is aborted meanwhile. */
  async take({ url, body, signal }: ModelRequest, ofRun: AbortSignal, outlet: Outlet, notBefore = 0): Promise<Turn> {
    const signals = [signal, ofRun];
    const id = `${this.worker.slice(0, 13)}-${++this.bids}`;
    const bid = { id, pid: process.pid, origin: url.origin, model: stringIn(body.model), limits: this.limits };
    const enqueue = (resolve: Waiter['resolve']) => {
      // A worker whose request has just ended gets no head start on the others.
      if (this.queue.length === 0) setTimeout(() => this.poll(), POLL_MS);
      this.queue[notBefore ? 'unshift' : 'push']({ bid, signals, notBefore, resolve });
    };
    this.log.catchUp();
    let turn = this.queue.length === 0 && !notBefore ? this.turnOf(bid, 0) : undefined;
    turn ??= await outlet.wait(new Promise(enqueue));
    if (!turn) throw signals.find((each) => each?.aborted)?.reason;
    return turn;
  }

  private turnOf(bid: Bid, notBefore: number): Turn | undefined {
    const { log } = this;
    const now = realNow();
    const cap = log.reachedCap(this.limits);
    if (cap) {
      const spent = cap === 'maxSuiteCost' ? log.spent.cost : `${grouped(log.spent.tokens)} tokens`;
      const refusal = `The suite has spent ${spent}, and "${cap}" is ${this.limits[cap]}, so it was not sent. Raise that setting, or run fewer scenarios.`;
      return { status: 400, refusal };
    }
    const { pace, error } = log.modelOf(bid);
    if (pace.isDown && (pace.isPaused(now) || now < notBefore))
      return { status: 429, refusal: `${error}\nIts limit is not passing, so the request was not sent again.` };
    if (now < notBefore || !log.allows(bid, now)) return undefined;
    // Workers outlive a main process that is killed.
    if (!isRunning(this.runner)) return { status: 400, refusal: 'The test runner has ended, so it was not sent.' };
    log.add({ bid }, now);
    if (!log.inFlight.has(bid.id)) return undefined;
    return { end: (result) => log.add({ id: bid.id, result }, realNow()), isDown: () => pace.isDown };
  }

  private poll(): void {
    this.log.catchUp();
    this.queue = this.queue.filter(({ bid, signals, notBefore, resolve }) => {
      const isAborted = signals.some((signal) => signal?.aborted);
      const turn = isAborted ? undefined : this.turnOf(bid, notBefore);
      if (isAborted || turn) resolve(turn);
      return !isAborted && !turn;
    });
    if (this.queue.length === 0 || realNow() > this.lastSweep.at + SWEEP_MS) this.sweep();
    if (this.queue.length > 0) setTimeout(() => this.poll(), POLL_MS);
  }

  /** Frees the places of workers that have died, and tells the reporter how many wait here. */
  private sweep(): void {
    const [at, waiting] = [realNow(), this.queue.length];
    for (const { id, pid } of [...this.log.inFlight.values()])
      if (!isRunning(pid)) this.log.add({ id, result: { how: 'lost' } }, at);
    if (waiting !== this.lastSweep.waiting) this.log.add({ worker: this.worker, waiting }, at);
    this.lastSweep = { at, waiting };
  }
}

/** The model counts too, since behind a gateway each model may have a key and a quota of its own. */
function fingerprint({ url, credentials, body }: ModelRequest): string {
  const digest = createHash('sha256').update(JSON.stringify([url.origin, url.pathname, body.model, credentials]));
  return digest.digest('hex').slice(0, 16);
}
