/** The pause after a 429 that names none. It grows by half with each that follows with no answer between. */
const FIRST_PAUSE_MS = 170;
/** With the pauses between them, a little over the minute that most limits are counted in. */
const MAX_STRIKES = 13;
/** As long as those pauses take, for a provider that names longer ones. */
const MAX_WAIT_MS = 65_000;
const LONGEST_PAUSE_MS = 120_000;
const MAX_PATIENCE = 16;

interface Flight {
  at: number;
  /** How many were in flight as this request went out, itself included, less those that were then refused. */
  level: number;
  cycle: Cycle;
  isOfFirstBurst: boolean;
}

/** A 429, and those of all requests that were on their way by then. */
interface Episode {
  at: number;
  pauseMs: number;
  /** Too many in flight, one more than is known to be allowed, or too fast. */
  kind: 'window' | 'probe' | 'rate';
}

/** The requests between two 429s for the rate, less those that were refused. */
interface Cycle {
  since: number;
  requests: number;
}

/**
 * Learns from its 429s how fast one model may be asked. It has no clock, so that all who hear of the same events agree.
 *
 * A provider may limit the requests in flight or their rate, and its 429 does not say which. One that comes with more in
 * flight than was ever accepted narrows the window. Any other sets the rate by what got through since the last pause.
 * The constants were chosen in __tests__/model/limits/simulation.ts.
 */
export class Pace {
  private readonly flights = new Map<string, Flight>();
  private readonly last = { sentAt: 0, latencyMs: 0, rate: 0, patience: 1 };
  private episode: Episode | undefined;
  /** Episodes in a row, with no answer between them. */
  private strikes = 0;
  /** The sum of the pauses of those episodes. */
  private waitedMs = 0;
  private pausedUntil = 0;

  private window = Infinity;
  /** The most that were accepted side by side. */
  private proven = 0;
  /** How many of the proven ones were among the requests that went out before there was a window. */
  private firstBurst = 0;
  /** What `proven` was, before a 429 with the window full put it in doubt. */
  private doubted = 0;
  /** The window widens by `step` after `patience` windows of answers. */
  private probe = { step: 1, patience: 1, answers: 0 };

  private cycle: Cycle | undefined;
  /** The earlier cycles, the latest first. */
  private cycles: Cycle[] = [];
  /** When the provider would take another request, and the rate in requests per ms that was too high. */
  private limit = { until: 0, tooHigh: 0 };
  private nextAt = 0;

  /** Waiting is of no more use. The next answer ends that. */
  get isDown(): boolean {
    return this.strikes > MAX_STRIKES;
  }

  isPaused(now: number): boolean {
    return now < this.pausedUntil;
  }

  allows(now: number): boolean {
    const { flights, window, last } = this;
    if (this.isPaused(now) || now < this.nextAt || flights.size >= (this.strikes > 1 ? 1 : window)) return false;
    // A probe keeps its distance, or a provider that allows no burst would seem to allow no more in flight.
    return flights.size < Math.max(1, this.proven) || now >= last.sentAt + last.latencyMs / window;
  }

  sent(id: string, at: number): void {
    const cycle = (this.cycle ??= { since: at, requests: 0 });
    cycle.requests++;
    this.flights.set(id, { at, level: this.flights.size + 1, cycle, isOfFirstBurst: this.window === Infinity });
    this.last.sentAt = at;
    this.last.rate = this.rateAt(at);
    // From when it was due, so that the time that a worker takes to notice does not add up.
    this.nextAt = Math.max(this.nextAt, at - 0.2 / this.last.rate) + 1 / this.last.rate;
  }

  accepted(id: string, at: number): void {
    const flight = this.flights.get(id);
    if (!flight) return;
    this.proven = Math.max(this.proven, flight.level);
    if (flight.isOfFirstBurst) this.firstBurst = this.proven;
    this.flights.delete(id);
    this.last.latencyMs = at - flight.at;
    this.strikes = this.waitedMs = 0;
    const { step, patience } = this.probe;
    if (this.proven < this.window || ++this.probe.answers < patience * this.window) return;
    this.window += step;
    this.probe = { step: step * 2, patience: 1, answers: 0 };
    this.last.patience = patience;
  }

  /** The request ended in neither an answer nor a 429. */
  lost(id: string): void {
    this.flights.delete(id);
  }

  refused(id: string, at: number, retryAfterMs: number | undefined): void {
    const flight = this.flights.get(id);
    if (!flight) return;
    const level = Math.max(flight.level, this.proven === 0 ? this.flights.size : 0);
    const inOrder = [...this.flights.values()];
    for (const later of inOrder.slice(inOrder.indexOf(flight) + 1)) later.level--;
    this.flights.delete(id);
    flight.cycle.requests--;
    const known = this.episode && flight.at <= this.episode.at ? this.episode : undefined;
    const { kind, pauseMs } = (this.episode = known ?? this.beginEpisode(level, at, retryAfterMs));
    if (kind !== 'rate') this.window = Math.max(1, this.proven, Math.min(this.window, this.flights.size));
    if ((retryAfterMs ?? 0) > LONGEST_PAUSE_MS) this.strikes = Infinity;
    // The others are within what is known to be allowed.
    else if (kind === 'probe') return;
    this.pausedUntil = Math.max(this.pausedUntil, at + Math.max(pauseMs, retryAfterMs ?? 0));
    if (kind === 'rate') this.limit.until = at + (retryAfterMs ?? FIRST_PAUSE_MS);
  }

  private rateAt(now: number): number {
    let [requests, since] = [0, 0];
    for (const cycle of this.cycles) {
      if (requests > this.proven) break;
      [requests, since] = [requests + cycle.requests, cycle.since];
    }
    // Where nothing got through, there is no rate to tell of.
    if (requests === 0 || !this.episode) return Infinity;
    const { until, tooHigh } = this.limit;
    const average = requests / Math.max(until - since, 1);
    const start = Math.max(average, Math.min(0.9 * tooHigh, 1.1 * average));
    // Slowly at first, since each 429 costs a pause, and then fast, since the limit may be gone.
    const calm = Math.max(0, now - this.pausedUntil) / Math.min(Math.max(this.episode.pauseMs, 500), 2000);
    return start * (1 + 0.01 * calm + (calm / 20) ** 4);
  }

  private beginEpisode(level: number, at: number, retryAfterMs: number | undefined): Episode {
    // A worker that reads its answers late makes more seem to have been accepted side by side than were.
    const isInDoubt =
      this.cycles.length === 0 && level >= this.window && level <= Math.min(this.proven, this.firstBurst);
    if (isInDoubt && level > 1) {
      this.doubted = Math.max(this.doubted, this.proven);
      this.window = this.proven = level - 1;
    }
    const isTooMany = level > Math.max(1, this.proven);
    const kind = !isTooMany ? 'rate' : this.window === Infinity ? 'window' : 'probe';
    if (isTooMany) this.probe = { step: 1, patience: Math.min(MAX_PATIENCE, this.last.patience * 2), answers: 0 };
    else if (this.cycle) {
      // The limit was on the rate after all.
      if (this.doubted > this.window) this.window = this.proven = this.doubted;
      this.doubted = 0;
      this.cycles = [this.cycle, ...this.cycles].slice(0, 2 * MAX_STRIKES);
      this.cycle = undefined;
      this.limit = { until: at, tooHigh: this.last.rate < Infinity ? this.last.rate : 0 };
    }
    const backoff = FIRST_PAUSE_MS * 1.5 ** (Math.min(++this.strikes, MAX_STRIKES) - 1);
    // A provider that has twice been wrong about when to come back is given longer.
    const pauseMs = this.strikes <= 2 ? (retryAfterMs ?? backoff) : Math.max(backoff, retryAfterMs ?? 0);
    if (this.waitedMs >= MAX_WAIT_MS) this.strikes = Infinity;
    this.waitedMs += pauseMs;
    return { at, pauseMs, kind };
  }
}
