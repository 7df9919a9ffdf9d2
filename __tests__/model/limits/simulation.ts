import { Pace } from '../../../src/edge/model/limits/pace';

/** Given the time and the number in flight: nothing if a request is accepted, or else how long until one would be. */
export type Limit = (now: number, inFlight: number) => number | undefined;

export const inFlightAtMost =
  (most: number): Limit =>
  (_, inFlight) =>
    inFlight < most ? undefined : 200;

export function bucket(perSecond: number, size: number): Limit {
  let [tokens, last] = [size, 0];
  return (now) => {
    tokens = Math.min(size, tokens + ((now - last) * perSecond) / 1000);
    last = now;
    return tokens >= 1 ? void tokens-- : ((1 - tokens) * 1000) / perSecond;
  };
}

export function slidingWindow(most: number, ms: number): Limit {
  let times: number[] = [];
  return (now) => {
    times = times.filter((time) => time > now - ms);
    return times.length < most ? void times.push(now) : times[0]! + ms - now;
  };
}

export function fixedWindow(most: number, ms: number): Limit {
  let [window, used] = [0, 0];
  return (now) => {
    if (Math.floor((now + 370) / ms) !== window) [window, used] = [Math.floor((now + 370) / ms), 0];
    return used < most ? void used++ : ms - ((now + 370) % ms);
  };
}

export const HINTS = {
  none: () => undefined,
  seconds: (ms: number) => Math.ceil(ms / 1000) * 1000,
  exact: (ms: number) => Math.ceil(ms),
};

interface Load {
  limit: Limit;
  hint: keyof typeof HINTS;
  latencyMs: number;
  requests: number;
  /** How many runs ask at once. */
  runs?: number;
  /** How long after the provider has sent them the first two answers are read. No other request goes out before they are sent. */
  lateMs?: number;
}

/** Plays a suite against a provider on a clock of its own. Latencies vary by a fifth, in a fixed sequence. */
export function simulate({ limit, hint, latencyMs, requests, runs = 64, lateMs = 0 }: Load) {
  const pace = new Pace();
  let flights: { id: string; endsAt: number; leavesAt: number; refusedFor?: number }[] = [];
  const held: number[] = [];
  const sentAt: number[] = [];
  let [answered, refused, now] = [0, 0, 0];
  for (; answered < requests && !pace.isDown; now += 2) {
    for (const { id, refusedFor } of flights.filter(({ endsAt }) => endsAt <= now)) {
      if (refusedFor === undefined) {
        pace.accepted(id, now);
        answered++;
      } else {
        pace.refused(id, now, HINTS[hint](refusedFor));
        held.push(now + (HINTS[hint](refusedFor) ?? 0));
        refused++;
      }
    }
    flights = flights.filter(({ endsAt }) => endsAt > now);
    const idle = () => Math.min(runs, requests - answered) - flights.length - held.filter((at) => at > now).length;
    while (pace.allows(now) && idle() > 0 && !(lateMs && sentAt.length === 2 && now < 250)) {
      const id = `${sentAt.push(now)}`;
      pace.sent(id, now);
      const refusedFor = limit(
        now,
        flights.filter((flight) => flight.refusedFor === undefined && flight.leavesAt > now).length,
      );
      const takes = refusedFor === undefined ? latencyMs * (0.8 + 0.4 * ((sentAt.length * 0.618) % 1)) : 10;
      flights.push({ id, endsAt: now + takes + (sentAt.length <= 2 ? lateMs : 0), leavesAt: now + takes, refusedFor });
    }
  }
  return { ms: now, answered, refused, sentAt };
}
