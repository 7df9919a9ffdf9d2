import { clearTimeout, setTimeout } from '../util/text/real-timers';
import { UsageError } from '../util/text/usage-error';

/** A scenario has no Jest timeout, so code that hangs here would hang the suite. */
export function inTime<T>(work: Promise<T>, timeoutMs: number, problem: string): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new UsageError(problem)), timeoutMs);
    work.finally(() => clearTimeout(timer)).then(resolve, reject);
  });
}
