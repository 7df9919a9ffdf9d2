import { memoize } from '../../../../util/memoize';
import { appLoadedAt, realNow } from '../../../../util/text/real-now';
import { DAY_MS, type Span } from '../../../../util/text/times';

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;

/** The clock as the app sees it, which a test may have faked. */
export interface Clock {
  at: string;
  /** How long before `at` the run began, and its process. */
  runMs: number;
  processMs: number;
  zone: string;
  /** The minutes by which the zone is ahead. */
  utcOffset: number;
}

/** `runBegan` is by the real clock. */
export function clockOf(runBegan: number, now = Date.now()): Clock {
  return {
    at: new Date(now).toISOString(),
    runMs: Math.ceil(realNow() - runBegan),
    processMs: Math.ceil(realNow() - appLoadedAt()),
    // A zone that is given as an offset has no name.
    zone: (new Intl.DateTimeFormat().resolvedOptions().timeZone as string | undefined) ?? 'UTC',
    utcOffset: -new Date(now).getTimezoneOffset() || 0,
  };
}

export const isClockFaked = () => Math.abs(Date.now() - realNow()) > MINUTE_MS;

/** When a clock may have been read, and the zone in which it was. */
export interface Moment {
  span: Span;
  offsetMs: number;
  /** Left out where the zone's name is the same at both moments. */
  zone?: string;
}

/** The moment of a recorded run, and that of its replay. */
export type Moments = readonly [then: Moment, now: Moment];

export function momentOf({ at, runMs, processMs, zone, utcOffset }: Clock, since: 'run' | 'process'): Moment {
  const end = Date.parse(at);
  return {
    span: [end - (since === 'run' ? runMs : processMs), end],
    offsetMs: utcOffset * MINUTE_MS,
    zone,
  };
}

export const atOffset = ([then, now]: Moments, offsetMs: number): Moments => [
  { span: then.span, offsetMs },
  { span: now.span, offsetMs },
];

/**
 * Two shifts of the clock, in milliseconds. Under the first, every field differs from the present. One is just after
 * midnight and one just before, so a date of any zone but this one and UTC shows in one of them. They go back, so that no
 * token or cache that the app holds expires.
 */
export function otherClocks(): [toLearn: number, toCheck: number] {
  const now = Date.now();
  const timesOf = (daysBack: number) => {
    const midnight = now - (now % DAY_MS) - daysBack * DAY_MS;
    const offset = -new Date(midnight).getTimezoneOffset() * MINUTE_MS;
    return [midnight + 431_000 - Math.min(offset, 0), midnight - 469_000 - Math.max(offset, 0)];
  };
  const [far, near] = [timesOf(500), timesOf(317)];
  // A fixed number beside a date would pass for an hour that has stayed the same on a dial of 12.
  const [early = 0, late = 0] = far.map((ms) => {
    const [hour, present] = [new Date(ms).getHours(), new Date(now).getHours()];
    return 2 * Number(hour % 12 !== present % 12) + Number(hour < 12 !== present < 12);
  });
  const first = early >= late ? 0 : 1;
  return [(far[first] ?? 0) - now, (near[1 - first] ?? 0) - now];
}

const zoneFormat = memoize((key: string) => {
  const [locale, timeZone, timeZoneName] = key.split(' ') as [string, string, ZoneStyle];
  try {
    return new Intl.DateTimeFormat(locale, { timeZone, timeZoneName });
  } catch {
    // An empty TZ gives `Etc/Unknown`, and a recording may name a zone that is newer than this Node.
    return undefined;
  }
});

export type ZoneStyle = Intl.DateTimeFormatOptions['timeZoneName'];

export const nameOfZone = (locale: string, zone: string, style: ZoneStyle, ms: number) =>
  zoneFormat(`${locale} ${zone} ${style}`)
    ?.formatToParts(ms)
    .find(({ type }) => type === 'timeZoneName')?.value ?? '';

export function offsetOf(zone: string, ms: number): number {
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d+):(\d+)/.exec(nameOfZone('en', zone, 'longOffset', ms)) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS;
}

/** One zone for each pair of offsets at two hours since 1970. Where those differ, one for each name too. */
const distinctZones = memoize((hours: string) => {
  const times = hours.split(' ').map((hour) => Number(hour) * HOUR_MS);
  const zones = Intl.supportedValuesOf('timeZone').map((zone) => {
    const [then = 0, now = 0] = times.map((ms) => offsetOf(zone, ms));
    const name = then === now ? '' : nameOfZone('en', zone, 'long', times[0] ?? 0);
    return [`${then} ${now} ${name}`, { then, now, ...(name && { zone }) }] as const;
  });
  return [...new Map(zones).values()];
});

/** The same moments in each zone that an app may name. */
export const inEveryZone = (moments: Moments) =>
  distinctZones(moments.map(({ span }) => Math.floor(span[1] / HOUR_MS)).join(' ')).map(
    ({ then, now, zone }): Moments => [
      { span: moments[0].span, offsetMs: then, zone },
      { span: moments[1].span, offsetMs: now, zone },
    ],
  );
