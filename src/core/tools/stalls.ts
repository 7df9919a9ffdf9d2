import { clearTimeout, setTimeout } from '../../util/text/real-timers';
import type { Attempt } from '../world/attempt';

/** The calls whose answers a fault is holding back. */
export class Stalls {
  private readonly timers = new Map<Attempt, NodeJS.Timeout | undefined>();

  get latest(): Attempt | undefined {
    return [...this.timers.keys()].at(-1);
  }

  hold(attempt: Attempt, stallMs: number, answer: () => void): void {
    if (stallMs === 0) return answer();
    const release = () => (this.timers.delete(attempt), answer());
    this.timers.set(attempt, stallMs === Infinity ? undefined : setTimeout(release, stallMs));
  }

  /** Those that are held are never answered. */
  end(): void {
    for (const timer of this.timers.values()) clearTimeout(timer);
  }
}
