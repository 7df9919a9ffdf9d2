import { join } from 'node:path';
import { unguarded } from '../../../core/world/guard';
import { files } from '../../../util/json/json-file';
import { LineTail } from '../../../util/json/line-reader';
import { roundCost } from '../prices';
import { Pace } from './pace';

/** The settings that hold for one Jest, over all of its workers. */
export interface Limits {
  maxInFlight?: number;
  requestsPerMinute?: number;
  maxSuiteTokens?: number;
  maxSuiteCost?: number;
}

/** A request that asks to go out. */
export interface Bid {
  id: string;
  pid: number;
  origin: string;
  model: string;
  limits: Limits;
}

/** `answered` is any response but a 429 of the provider's. */
export type Result =
  | { how: 'answered'; tokens: number; cost: number }
  | { how: 'refused'; retryAfterMs?: number; error: string }
  | { how: 'lost' };

type Entry =
  | { bid: Bid }
  | { id: string; result: Result }
  | { worker: string; waiting: number }
  | { deadKey: string; reason: string };

/**
 * What all workers of one Jest have sent and spent. Each appends to one file and reads it in order, so all come to the
 * same view of which bids were granted. There is no lock for a worker to be killed with.
 */
export class SuiteLog {
  readonly spent = { tokens: 0, cost: 0 };
  readonly inFlight = new Map<string, Bid>();
  /** The provider's words, by the fingerprint of each key that it has turned down for good. */
  readonly deadKeys = new Map<string, string>();
  private readonly waitingIn = new Map<string, number>();
  /** When `requestsPerMinute` lets the next request go to each origin. */
  private readonly nextAt = new Map<string, number>();
  private readonly models = new Map<string, { pace: Pace; error?: string }>();
  private tail: LineTail<Entry & { at: number }> | undefined;

  /** With no folder, the log knows of this test file alone. */
  constructor(folder?: string) {
    if (folder !== undefined) this.tail = new LineTail(join(folder, 'requests.log'));
  }

  get waiting(): number {
    return [...this.waitingIn.values()].reduce((sum, waiting) => sum + waiting, 0);
  }

  add(entry: Entry, at: number): void {
    try {
      const { file } = this.tail ?? {};
      if (file) unguarded(() => files.appendFileSync(file, `${JSON.stringify({ ...entry, at })}\n`));
    } catch (error) {
      // The reporter has finished, and has taken its folder with it.
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
      this.tail = undefined;
    }
    if (this.tail) this.catchUp();
    else this.apply(entry, at);
  }

  catchUp(): void {
    for (const entry of this.tail?.readNew() ?? []) this.apply(entry, entry.at);
  }

  allows(bid: Bid, at: number): boolean {
    const { maxInFlight } = bid.limits;
    if (maxInFlight && [...this.inFlight.values()].filter(({ origin }) => origin === bid.origin).length >= maxInFlight)
      return false;
    return (
      at >= (this.nextAt.get(bid.origin) ?? 0) && !this.reachedCap(bid.limits) && this.modelOf(bid).pace.allows(at)
    );
  }

  reachedCap({ maxSuiteTokens = Infinity, maxSuiteCost = Infinity }: Limits) {
    const { tokens, cost } = this.spent;
    return tokens >= maxSuiteTokens ? 'maxSuiteTokens' : cost >= maxSuiteCost ? 'maxSuiteCost' : undefined;
  }

  /** Providers count each model apart, and one that is down must not hold up its fallback. */
  modelOf({ origin, model }: Bid): { pace: Pace; error?: string } {
    const known = this.models.get(`${origin} ${model}`) ?? { pace: new Pace() };
    this.models.set(`${origin} ${model}`, known);
    return known;
  }

  private apply(entry: Entry, at: number): void {
    if ('waiting' in entry) this.waitingIn.set(entry.worker, entry.waiting);
    else if ('deadKey' in entry) this.deadKeys.set(entry.deadKey, entry.reason);
    else if ('result' in entry) this.end(entry.id, entry.result, at);
    else if (this.allows(entry.bid, at)) this.grant(entry.bid, at);
  }

  private grant(bid: Bid, at: number): void {
    if (bid.limits.requestsPerMinute) this.nextAt.set(bid.origin, at + 60_000 / bid.limits.requestsPerMinute);
    this.modelOf(bid).pace.sent(bid.id, at);
    this.inFlight.set(bid.id, bid);
  }

  private end(id: string, result: Result, at: number): void {
    const bid = this.inFlight.get(id);
    if (!bid) return;
    this.inFlight.delete(id);
    const model = this.modelOf(bid);
    if (result.how === 'lost') return model.pace.lost(id);
    if (result.how === 'refused') {
      model.error = result.error;
      return model.pace.refused(id, at, result.retryAfterMs);
    }
    model.pace.accepted(id, at);
    this.spent.tokens += result.tokens;
    this.spent.cost = roundCost(this.spent.cost + result.cost);
  }
}
