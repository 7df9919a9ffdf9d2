import { performance } from 'node:perf_hooks';
import { clearTimeout, setTimeout } from '../util/text/real-timers';

/** A run's `timeoutMs`. It stands still while any of the run's requests waits for its turn at the provider. */
export class TimeLimit {
  private timer: NodeJS.Timeout | undefined;
  private since = 0;
  /** The clock is held until it starts, and for good once it is stopped. */
  private holds = 1;

  constructor(
    private leftMs: number,
    private readonly onEnd: () => void,
  ) {}

  hold(): void {
    if (this.holds++ > 0) return;
    clearTimeout(this.timer);
    this.leftMs -= performance.now() - this.since;
  }

  release(): void {
    if (--this.holds > 0) return;
    this.since = performance.now();
    this.timer = setTimeout(this.onEnd, Math.max(this.leftMs, 0));
  }
}
