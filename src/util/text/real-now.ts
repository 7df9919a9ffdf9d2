import { performance } from 'node:perf_hooks';
import { slotsOf } from '../realms';

/** As `performance.now()`, which is moved on for a timer that is run early. */
export const realElapsed = performance.now.bind(performance);

/** As `Date.now()`, which a test's fake timers may have stopped. */
export const realNow = () => performance.timeOrigin + realElapsed();

/** The app's code has run no earlier than this. An app in its own process may be older than the test's. */
export const appLoadedAt = () =>
  Math.min(performance.timeOrigin, (slotsOf().get('keeper began') as number | undefined) ?? Infinity);
