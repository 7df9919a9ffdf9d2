import { realNow } from './real-now';

export const ISO_TIME = String.raw`(?<!\d)\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d(?::?\d\d)?)?)?(?!\d)`;
/** In seconds or milliseconds, from 2020 to 2052. Many a phone number and order number reads the same. */
export const EPOCH = String.raw`(?<![\d.])(?:1[6-9]|2[0-5])\d{8}(?:\d{3})?(?!\.?\d)`;

const WHOLE = new RegExp(`^(?:${ISO_TIME}|${EPOCH})$`);
export const DAY_MS = 86_400_000;

/** A stretch of time by the real clock. */
export type Span = readonly [from: number, to: number];

/** A word as a time. That it can be read so does not say that a clock gave it. */
export interface Time {
  /** A time with no zone is read as UTC. */
  ms: number;
  /** How far apart two such words are, at the least. */
  stepMs: number;
  form: 'date' | 'zoned' | 'zoneless' | 'digits';
}

export function readTime(word: string): Time | undefined {
  if (!WHOLE.test(word)) return undefined;
  if (/^\d+$/.test(word)) {
    const stepMs = word.length === 10 ? 1000 : 1;
    return { ms: Number(word) * stepMs, stepMs, form: 'digits' };
  }
  const form = word.length === 10 ? 'date' : /[:.]\d+(Z|[+-][\d:]+)$/.test(word) ? 'zoned' : 'zoneless';
  const ms = Date.parse((form === 'zoneless' ? `${word}Z` : word).replace(' ', 'T').replace(/(T.*[+-]\d\d)$/, '$1:00'));
  return Number.isNaN(ms)
    ? undefined
    : { ms, stepMs: form === 'date' ? DAY_MS : /\.\d*[1-9]/.test(word) ? 1 : 1000, form };
}

/** People choose whole minutes, or the last second of one, where a clock's reading is seldom either. */
export const isChosen = ({ ms }: Time) => ms % 60_000 === 0 || [59_000, 59_999].includes(ms % 60_000);

export const utcOffsetMs = () => -new Date(realNow()).getTimezoneOffset() * 60_000;

/** Whether a clock, in UTC or in this zone, could have read that between these two moments. */
export function isWithin({ ms, stepMs, form }: Time, [from, to]: Span): boolean {
  const offsets = form === 'zoneless' || form === 'date' ? [0, utcOffsetMs()] : [0];
  return offsets.some((offset) => ms - offset > from - Math.max(stepMs, 1000) && ms - offset <= to + 1000);
}

/** Whether two times of one form are equally far from the moments at which they were given, as "now" or "in 30 days". */
export function haveSameLead(
  word: string,
  span: Span | undefined,
  other: string,
  otherSpan: Span | undefined,
): boolean {
  const [time, otherTime] = [readTime(word), readTime(other)];
  if (!time || !span || !otherSpan || time.form !== otherTime?.form) return false;
  const later = otherTime.ms - time.ms;
  const isSameUnit = time.form !== 'digits' || word.length === other.length;
  // A clock may count in whole seconds.
  return isSameUnit && later >= otherSpan[0] - span[1] - 1000 && later <= otherSpan[1] - span[0] + 1000;
}
