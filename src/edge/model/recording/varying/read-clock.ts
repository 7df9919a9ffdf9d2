// Two texts are readings of the clock if they give the same fields, each of its own moment, and all between is the same.
import { memoize } from '../../../../util/memoize';
import { DAY_MS } from '../../../../util/text/times';
import type { Pair } from '../../../../util/text/words';
import { ENGLISH, FIELDS, fold, localesOf, wordingsAt, zoneWordings, type Field } from './calendar-words';
import { atOffset, HOUR_MS, inEveryZone, type Moment, type Moments } from './clock';

/** The units of a time, as in `10 h 16 min 37 s` or `10時16分37秒`, are what stands between its numbers. */
const TIME = /(?<!\d)(\d\d?)(?:(\D{1,12})(\d\d?)(?:(\D{1,12})(\d\d?)([.,]\d+)?)?)?/y;

export interface Reading {
  /** Where it begins in both texts, and where it ends in each. */
  from: number;
  to: number;
  sentTo: number;
  fields: Field[];
  daysAhead: number;
  /** It is a date of neither this zone nor UTC. */
  anyZone: boolean;
}

export interface Search {
  moments: Moments;
  /** By how many days a reading may be ahead of the clock, as in "tomorrow is Tuesday". */
  leads: readonly number[];
  /** Whether a date with no time may be of any zone, in which case it may be a day off. */
  anyZone: boolean;
  /** The most fixed text between two fields of one reading. */
  maxGap: number;
  accepts(reading: Reading): boolean;
}

type Step = [length: number, sentLength: number, fields: Field[]];

/** The longest reading that covers the point at which two short texts part. `around` is more of the first. */
export function findReading([old, sent]: Pair, parting: number, around: string, search: Search): Reading | undefined {
  const texts = { old, sent, folded: [fold(old), fold(sent)] as const, parting, maxGap: search.maxGap };
  let best: Reading | undefined;
  for (const { locales, moments, daysAhead, zone } of waysToRead(texts.folded, around, search)) {
    if (best && isWholeDate(best) && (daysAhead !== best.daysAhead || zone === 'any')) continue;
    for (const found of locales.flatMap((locale) => readingsIn(texts, stepsOf(texts, locale, moments, daysAhead)))) {
      const reading = { ...found, daysAhead, anyZone: zone === 'any' };
      const gain = best ? reading.to - best.to || reading.fields.length - best.fields.length : 1;
      // Only its time or its name shows a zone, and a signed number by itself is no name.
      const isShown =
        reading.fields[0] === 'zone'
          ? /\p{L}/u.test(old.slice(reading.from, reading.to))
          : zone === 'near' || (zone === 'named' ? hasFields(reading, 'minute') : !hasFields(reading, 'hour'));
      if (gain > 0 && isShown && search.accepts(reading)) best = reading;
    }
    // Another difference close by may be a field that only another locale or zone explains.
    if (best && sent.startsWith(old.slice(best.to, best.to + search.maxGap), best.sentTo)) break;
  }
  return best;
}

export const hasFields = ({ fields }: Pick<Reading, 'fields'>, ...wanted: Field[]) =>
  wanted.every((field) => fields.includes(field));

export const isWholeDate = (reading: Reading) =>
  hasFields(reading, 'day', 'month', 'year') || hasFields(reading, 'weekday', 'day', 'month');

/** The likeliest first, since the others take longer to list. */
function* waysToRead(folded: readonly [string, string], around: string, { moments, leads, anyZone }: Search) {
  const [first = 0, ...others] = leads;
  const numbers = folded.map((text) => new Set(text.match(/\d+/g)?.map(Number)));
  const holdsDay = (daysAhead: number) => (moment: Moment, side: number) =>
    wallOf(moment, daysAhead).some((ms) => numbers[side]?.has(dayOfMonth(Math.floor(ms / DAY_MS))));
  function* each(locales: string[], zone: 'near' | 'named' | 'any', all: Moments[], days: number[]) {
    for (const daysAhead of days) {
      const isClose = daysAhead === first || Math.abs(daysAhead) < 7;
      for (const moments of all)
        if (isClose || moments.every(holdsDay(daysAhead))) yield { locales, moments, daysAhead, zone };
    }
  }
  const near = moments.every(({ offsetMs }) => offsetMs === 0) ? [moments] : [moments, atOffset(moments, 0)];
  // A reading that is learnt must take in the names that are the same today, such as that of its zone.
  if (others.length === 0) yield* each([ENGLISH], 'near', near, [first]);
  const wider = fold(around);
  const locales = [ENGLISH, ...localesOf(wider)];
  yield* each(locales, 'near', near, [first]);

  const starts = [...wider.matchAll(/(?<!\d)\d\d?(?=\D{1,12}\d)/g)].map(({ index }) => index);
  const showsTime = ([then]: Moments) => starts.some((at) => timesAt(wider, at, then).length > 1);
  yield* each(locales, 'named', starts.length > 0 ? inEveryZone(moments).filter(showsTime) : [], [first]);

  // Dozens of locales have these two words, which say nothing of the day.
  const withoutPeriods = folded.map((text) => text.replace(/\b[ap]m\b/g, '')) as Pair;
  const changing = others.length > 0 ? [ENGLISH, ...localesOf(...withoutPeriods)] : locales;
  for (const some of [[ENGLISH], changing.slice(1)]) yield* each(some, 'near', near, others);
  const shifted = Array.from({ length: anyZone ? 47 : 0 }, (_, nth) => atOffset(moments, (nth - 23) * HOUR_MS));
  const datesOf = (pair: Moments) => pair.map((one) => wallOf(one, 0).map((ms) => Math.floor(ms / DAY_MS))).join();
  yield* each(changing, 'any', [...new Map(shifted.map((pair) => [datesOf(pair), pair])).values()], [first, ...others]);
}

const dayOfMonth = memoize((day: number) => new Date(day * DAY_MS).getUTCDate());

const wallOf = ({ span, offsetMs }: Moment, daysAhead: number) => span.map((ms) => ms + offsetMs + daysAhead * DAY_MS);

interface Texts {
  old: string;
  sent: string;
  folded: readonly [string, string];
  parting: number;
  maxGap: number;
}

/** Gives a function that lists the fields which the two texts could have at two positions. */
function stepsOf({ folded }: Texts, locale: string, [then, now]: Moments, daysAhead: number) {
  // The day or its period may have changed while a clock could be read.
  const [walls, sentWalls] = [then, now].map((moment) => wallOf(moment, daysAhead).map((ms) => wordingsAt(locale, ms)));
  const lists = [...new Set(walls)].flatMap((one) => [...new Set(sentWalls)].map((other) => [one, other] as const));
  const pairs = new Map<string, { text: string; partner: string; fields: Field[] }>();
  for (const [one, other] of [...lists, [zoneWordings(locale, then), zoneWordings(locale, now)] as const]) {
    for (const [nth, { text, fields }] of one.entries()) {
      const partner = other[nth]?.text;
      if (text && partner && folded[0].includes(text))
        pairs.set(`${text} ${partner} ${fields[0]}`, { text, partner, fields });
    }
  }
  const candidates = [...pairs.values()];
  return (at: number, sentAt: number): Step[] => {
    const steps = candidates
      .filter(({ text, partner }) => standsAt(folded[0], at, text) && standsAt(folded[1], sentAt, partner))
      .map(({ text, partner, fields }): Step => [text.length, partner.length, fields]);
    const times = timesAt(folded[0], at, then);
    for (const other of times.length > 0 ? timesAt(folded[1], sentAt, now) : []) {
      const time = times.find(
        ({ units, hours }) => units === other.units && hours.some((n) => other.hours.includes(n)),
      );
      if (time) steps.push([time.length, other.length, time.units === '' ? ['hour'] : ['hour', 'minute']]);
    }
    return steps;
  };
}

/** A number or a short name must not be part of a longer one. A longer name may have an affix, as in Hebrew. */
function standsAt(text: string, at: number, word: string): boolean {
  if (!text.startsWith(word, at)) return false;
  const joins = (inner = '', outer = '') => (word.length <= 3 ? /\d\d|[a-z]{2}/ : /\d\d/).test(inner + outer);
  const isAfterEscape = text[at - 2] === '\\';
  return (isAfterEscape || !joins(word[0], text[at - 1])) && !joins(word.at(-1), text[at + word.length]);
}

/** Of an hour, an hour and a minute, and those with a second, the ones at a position that the clock could have shown. */
function timesAt(text: string, at: number, moment: Moment) {
  TIME.lastIndex = at;
  const found = TIME.exec(text);
  if (!found) return [];
  const [from = 0, to = 0] = wallOf(moment, 0);
  const [, hour = '', ...rest] = found as (string | undefined)[];
  const times: { length: number; units: string; hours: number[] }[] = [];
  let [length, ms, units] = [0, 0, ''];
  for (const [unit = '', number, stepMs, fraction = ''] of [
    ['', hour, HOUR_MS],
    [rest[0], rest[1], 60_000],
    [rest[2], rest[3], 1000, rest[4]],
  ] as const) {
    if (number === undefined || Number(number) > (unit ? 59 : 24)) break;
    length += unit.length + number.length + fraction.length;
    ms += Number(number) * stepMs;
    units += unit + fraction.charAt(0);
    // The latest moment before the span's end at which the clock showed this, on a dial of 24 hours or of 12.
    const wasShown = (dialMs: number) => ms + Math.floor((to + 1000 - ms) / dialMs) * dialMs + stepMs > from - 1000;
    const hours = [24, 12].filter((dial) => Number(hour) <= dial && wasShown(dial * HOUR_MS));
    if (hours.length > 0 && !/\d/.test(text[at + length] ?? '')) times.push({ length, units, hours });
  }
  return times;
}

/** Each reading that begins where the texts are still the same, and ends after they part. It has a field only once. */
function readingsIn({ old, sent, parting, maxGap }: Texts, stepsAt: ReturnType<typeof stepsOf>) {
  const readings: Omit<Reading, 'daysAhead' | 'anyZone'>[] = [];
  const visited = new Set<string>();
  // Versions of Node differ in the space that they put before "AM".
  const isSame = (one = '', other = '') => one !== '' && (one === other || /^[ \u202f\xa0]{2}$/.test(one + other));

  function goOn(from: number, at: number, sentAt: number, used: Field[]): void {
    for (const [length, sentLength, added] of stepsAt(at, sentAt)) {
      // A zone may be given twice, as in "GMT+0100 (Central European Time)".
      if (added.some((field) => field !== 'zone' && used.includes(field))) continue;
      const [to, sentTo] = [at + length, sentAt + sentLength];
      const fields = FIELDS.filter((field) => used.includes(field) || added.includes(field));
      if (visited.size === visited.add([to, sentTo, fields].join()).size) continue;
      if (Math.max(to, sentTo) > parting) readings.push({ from, to, sentTo, fields });
      for (let gap = 0; gap <= maxGap && to + gap < old.length; gap++) {
        goOn(from, to + gap, sentTo + gap, fields);
        if (!isSame(old[to + gap], sent[sentTo + gap])) break;
      }
    }
  }
  for (let from = 0; from <= parting; from++) goOn(from, from, from, []);
  return readings;
}
