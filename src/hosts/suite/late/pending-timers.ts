import { performance } from 'node:perf_hooks';
import { intercept } from '../../../util/intercept';
import { shiftDate } from '../../../util/scope/other-clock';
import { realElapsed } from '../../../util/text/real-now';
import type { Timer } from '../../../edge/timer-watch';

/** A timer, and whose it is. */
export interface Pending {
  timer: Timer;
  /** The world or the plain test that set the timer. With none, the app set it for all runs. */
  owner: object | undefined;
  /** On the clock of `realElapsed()`, had no timer before it been run early. */
  dueAt: number;
  /** The timer was set by one that was run early, as the next turn of a loop is. */
  isFollowUp: boolean;
}

/** One pass over some of the pending timers. */
interface Pass {
  takes(pending: Pending): boolean;
  /** How far to follow an interval or a chain of timers, either of which may never end. */
  steps: number;
  /** Whether this code is the pass's own, and is to see the clock as it would be when its timer is due. */
  seesLaterTime?: () => boolean;
  /** Runs a timer, and waits for what that starts. Resolves to the number of steps that it counts as. */
  run(pending: Pending, aheadMs: number): Promise<number>;
}

interface Progress {
  pass: Pass;
  /** The last is due first. Each has the steps that have led to it. */
  queue: { pending: Pending; before: { steps: number } }[];
  current: { steps: number };
  aheadMs: number;
}

/** A chain that branches would take for ever to reach its last step. */
const MAX_PASS_MS = 15_000;

/** A test file's timers that have not fired, which can be run early, in the order in which they are due. */
export class PendingTimers {
  /** The furthest ahead that any code has seen the clock. */
  seenAheadMs = 0;
  private all: Pending[] = [];
  private pruneAt = 1000;
  private readonly passes = new Set<Progress>();
  private restoreClock: (() => void) | undefined;

  add(timer: Timer, owner: object | undefined): void {
    const pending = { timer, owner, dueAt: timer.setAt + timer.delayMs, isFollowUp: true };
    // Not by async context, which the code after `await sleep()` does not take from its timer.
    const progress = [...this.passes].find(({ pass }) => pass.takes(pending));
    pending.isFollowUp = progress !== undefined;
    if (this.all.push(pending) > this.pruneAt) this.pruneAt = 2 * this.list(() => true).length + 1000;
    if (!progress) return;
    pending.dueAt += progress.aheadMs;
    enqueue(progress, pending);
  }

  list(takes: Pass['takes']): Pending[] {
    this.all = this.all.filter(({ timer }) => timer.isPending());
    return this.all.filter(takes);
  }

  /** Resolves to the timers that it has run. */
  async runEarly(pass: Pass): Promise<Timer[]> {
    const first = this.list(pass.takes);
    // An interval keeps its own schedule, however often an earlier pass has run it.
    for (const each of first) {
      const { repeats, setAt, delayMs } = each.timer;
      if (repeats) each.dueAt = setAt + delayMs * Math.ceil((realElapsed() - setAt) / Math.max(1, delayMs));
    }
    first.sort((one, other) => one.dueAt - other.dueAt);
    const queue = first.reverse().map((pending) => ({ pending, before: { steps: 0 } }));
    const progress: Progress = { pass, queue, current: { steps: 0 }, aheadMs: 0 };
    const [fired, deadline] = [new Set<Timer>(), realElapsed() + MAX_PASS_MS];
    this.passes.add(progress);
    if (pass.seesLaterTime) this.restoreClock ??= this.moveClock();
    for (let next; (next = queue.pop()) && realElapsed() < deadline;) {
      const { pending, before } = next;
      if (before.steps >= pass.steps || !pending.timer.isPending()) continue;
      progress.current = { steps: before.steps };
      progress.aheadMs = Math.max(0, Math.ceil(pending.dueAt - realElapsed()) + 1);
      fired.add(pending.timer);
      progress.current.steps += await pass.run(pending, progress.aheadMs);
      if (!pending.timer.repeats) continue;
      pending.dueAt += pending.timer.delayMs;
      enqueue(progress, pending);
    }
    this.passes.delete(progress);
    if (this.passes.size === 0) {
      this.restoreClock?.();
      this.restoreClock = undefined;
    }
    return [...fired];
  }

  /** A debounce such as lodash's, or a cache's expiry, reads the clock, and waits again if its time has not come. */
  private moveClock(): () => void {
    const aheadMs = () => {
      const ms = [...this.passes].find(({ pass }) => pass.seesLaterTime?.())?.aheadMs ?? 0;
      this.seenAheadMs = Math.max(this.seenAheadMs, ms);
      return ms;
    };
    // Fake timers put another `performance` in the global's place.
    const clocks = [...new Set([performance, globalThis.performance])];
    const restorers = clocks.map((clock) => intercept(clock, 'now', (now) => (now() as number) + aheadMs()));
    restorers.push(shiftDate(aheadMs));
    return () => restorers.forEach((restore) => restore());
  }
}

function enqueue({ queue, current }: Progress, pending: Pending): void {
  const at = queue.findLastIndex((each) => each.pending.dueAt > pending.dueAt) + 1;
  queue.splice(at, 0, { pending, before: current });
}
