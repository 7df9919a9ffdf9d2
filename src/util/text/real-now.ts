import { performance } from 'node:perf_hooks';

/** As `performance.now()`, which is moved on for a timer that is run early. */
export const realElapsed = performance.now.bind(performance);

/** As `Date.now()`, which a test's fake timers may have stopped. */
export const realNow = () => performance.timeOrigin + realElapsed();
