import { DAY_MS, haveSameLead, readTime } from '../../../../util/text/times';
import type { Pair } from '../../../../util/text/words';
import { HOUR_MS, MINUTE_MS, offsetOf, type Moment, type Moments } from './clock';

/** An ISO or epoch time may go with the clock, or by steps, as "nine o'clock tomorrow" does by days. */
const STEPS = {
  timestamp: 0,
  'timestamp by day': DAY_MS,
  'timestamp by hour': HOUR_MS,
  'timestamp by minute': MINUTE_MS,
};

export type Pace = keyof typeof STEPS;
export const isPace = (clock: string): clock is Pace => Object.hasOwn(STEPS, clock);

export const paceOf = (pair: Pair, moments: Moments) =>
  (Object.keys(STEPS) as Pace[]).find((pace) => keepsPace(pair, moments, pace));

/** Whether two timestamps are equally far from their clocks. */
export function keepsPace([old, word]: Pair, [then, now]: Moments, pace: Pace): boolean {
  const [time, other] = [readTime(old), readTime(word)];
  if (!time || time.form === 'date' || time.form !== other?.form) return false;
  const stepMs = STEPS[pace];
  if (stepMs === 0) {
    const shifts = time.form === 'zoneless' ? [0, then.offsetMs - now.offsetMs] : [0];
    return shifts.some((shift) => haveSameLead(old, [then.span[0] + shift, then.span[1] + shift], word, now.span));
  }
  return [false, true].some((isLocal) => {
    // The steps between a time and each moment at which its clock may have been read.
    const leads = (ms: number, { span, offsetMs, zone = 'UTC' }: Moment) => {
      const wall = ms + (isLocal && time.form !== 'zoneless' ? offsetOf(zone, ms) : 0);
      return span.map((at) => wall - Math.floor((at + (isLocal ? offsetMs : 0)) / stepMs) * stepMs) as [number, number];
    };
    const [[most, least], [mostNow, leastNow]] = [leads(time.ms, then), leads(other.ms, now)];
    return (most - mostNow) % stepMs === 0 && least <= mostNow && leastNow <= most;
  });
}
