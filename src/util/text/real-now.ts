import { performance } from 'node:perf_hooks';

/** As `Date.now()`, which a test's fake timers may have stopped. */
export const realNow = () => performance.timeOrigin + performance.now();
