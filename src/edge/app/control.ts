// Each watched process of an app connects to its keeper, and they speak in lines of JSON. See also ../python/agent_scenarios_app.py.

export interface AppTimer {
  id: string;
  delayMs: number;
  dueInMs: number;
  repeats: boolean;
  /** A timer that has fired or been cleared is listed once more. */
  isPending: boolean;
  /** The line that set the timer, and then its callers, with " < " between. */
  site: string;
}

/**
 * Only `list` is answered, with the timers. `ms` is how far the date is off. `skippedMs` is all the time that early timers
 * have skipped, which a monotonic clock must not give back.
 */
export type Order = { do: 'list' } | { do: 'fire'; id: string } | { do: 'shift clock'; ms: number; skippedMs: number };

/**
 * What a timer up to this long does is a part of its run. A slower one is meant for later, as an expiry is.
 * A package's slower intervals are its housekeeping, and are not listed.
 */
export const SOON_MS = 10_000;
