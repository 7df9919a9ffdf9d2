import { createHook } from 'node:async_hooks';
import { performance } from 'node:perf_hooks';
import { setTimeout } from 'node:timers';
import { currentRun } from '../../runner/run-context';

const LONGEST_WAIT_MS = 2000;
const POLL_MS = 10;

/** Node's own fields. Were they to go, no timer would count as due, and none would be waited for. */
type Timer = NodeJS.Timeout & { _destroyed?: boolean; _repeat?: number | null; _idleTimeout?: number };

/** The timers that runs have set. Jest would end the file before they fire, and what they go on to do would be lost. */
export class LeftTimers {
  private timers: { timer: WeakRef<Timer>; dueAt: number }[] = [];
  private readonly hook = createHook({
    init: (_id, type, _trigger, resource: Timer) => {
      if (type !== 'Timeout' || !currentRun.get()) return;
      this.timers.push({
        timer: new WeakRef(resource),
        dueAt: performance.now() + (resource._idleTimeout ?? Infinity),
      });
    },
  });

  follow(): void {
    this.hook.enable();
  }

  /** Waits for those that are due soon, and for any that they set in turn. An interval is given its first tick. */
  async runOut(): Promise<void> {
    const deadline = performance.now() + LONGEST_WAIT_MS;
    const isAwaited = ({ timer: reference, dueAt }: (typeof this.timers)[number]) => {
      const timer = reference.deref();
      if (timer?._destroyed !== false || !timer.hasRef() || dueAt > deadline) return false;
      return !timer._repeat || dueAt > performance.now();
    };
    while ((this.timers = this.timers.filter(isAwaited)).length > 0 && performance.now() < deadline)
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    this.hook.disable();
  }
}
