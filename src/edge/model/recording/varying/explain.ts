// Why today's request may differ from the recorded one at one point: it holds the clock there, or an id made for it.
import type { Path } from '../../../../util/json/path';
import { DAY_MS, isWithin, readTime } from '../../../../util/text/times';
import { splitWords, type Pair } from '../../../../util/text/words';
import type { Field } from './calendar-words';
import { momentOf, type Clock, type Moment, type Moments } from './clock';
import type { Fill, Parting, Stretch } from './fill-text';
import { areIds, hasShapeOf } from './ids';
import { isPace, keepsPace, paceOf } from './timestamps';
import { findReading, hasFields, isWholeDate, type Reading, type Search } from './read-clock';

/** A place in one request at which a second playing of the run had another text. */
export interface Place {
  path: Path;
  was: string;
  /** Which of the times that `was` stands in that text, from 1. Left out for the first. */
  occurrence?: number;
  /** For the clock: the fields that it gives, as in `weekday day month year`, and for which day. */
  clock?: string;
  daysAhead?: number;
  /** The date is of a zone that the app names, so it may be a day off that of this zone. */
  anyZone?: true;
  /** For an id: what the second playing had. */
  again?: string;
}

export type Kind = Pick<Place, 'clock' | 'daysAhead' | 'anyZone' | 'again'>;

/** With `kind`, a second playing has shown that the stretch varies. */
export type Explained = Fill & { isId?: true; kind?: Kind };

export interface Clocks {
  then: Clock;
  /** The app's clock first. If that is faked, the real one follows, which a database still reads. */
  now: readonly Clock[];
  /** A tool's result tells of the world, so there is less allowance for it. */
  isResult: boolean;
}

/** No reading is longer. */
const REACH = 120;
const NEAR = 60;
/** A learnt field counts by itself. Any other needs its date, as in `2027-01-04, and the time is 10:16`. */
const [LEARNT_GAP, PRESENT_GAP] = [8, 24];
const LEADS = [0, ...Array.from({ length: 400 }, (_, nth) => [nth + 1, -nth - 1]).flat()];
/** A field that may have stayed the same in the second playing, and so may be fixed text. */
const UNPROVED: readonly Field[] = ['period', 'zone'];

/** The word of each text in which they part, if both begin at the same point. */
export function wordsAt({ old, sent, at, floor, offset }: Parting): (Fill & { pair: Pair }) | undefined {
  const start = Math.max(floor, at - 2 * REACH);
  const wordIn = (text: string, shift: number) => {
    let end = start;
    const parts = splitWords(text.slice(start + shift, at + shift + 2 * REACH));
    const words = parts.map((word, nth) => ({ word, nth, from: end, to: (end += word.length) }));
    return words.findLast(({ nth, from, to }) => nth % 2 === 1 && from <= at && to >= at);
  };
  const [one, other] = [wordIn(old, 0), wordIn(sent, offset)];
  if (!one || one.from !== other?.from) return undefined;
  // Seconds since 1970 may have a fraction.
  const fractionAt = (text: string, end: number) =>
    (readTime(one.word)?.stepMs === 1000 && /^\.\d+/.exec(text.slice(end, end + 12))?.[0]) || '';
  const [to, text] = [one.to + fractionAt(old, one.to).length, other.word + fractionAt(sent, other.to + offset)];
  if (old.slice(one.from, to) === text) return undefined;
  return { from: one.from, to, sentFrom: one.from + offset, text, pair: [one.word, other.word] };
}

function momentsOf({ then, now }: Clocks, since: 'run' | 'process'): Moments[] {
  return now.map((clock) => [momentOf(then, since), momentOf(clock, since)]);
}

function read({ old, sent, at, floor, offset }: Parting, end: number, search: Search) {
  const start = Math.max(floor, at - REACH);
  const texts: Pair = [old.slice(start, end), sent.slice(start + offset, end + offset + REACH)];
  const reading = findReading(texts, at - start, old.slice(Math.max(0, at - REACH), at + REACH), search);
  if (!reading) return undefined;
  const { from, to, sentTo } = reading;
  // An id may hold the date, and goes on with other characters each time.
  const [rest, sentRest] = [texts[0].slice(to), texts[1].slice(sentTo)].map((text) => /^[\w-]*/.exec(text)?.[0]);
  if (to + start < end && rest && rest !== sentRest && /\d{5}/.test(texts[0].slice(from, to))) return undefined;
  return {
    ...reading,
    from: start + from,
    to: start + to,
    sentFrom: start + from + offset,
    text: texts[1].slice(from, sentTo),
  };
}

/** Reading the clock takes a search, which a long id is spared. */
const isLongId = (pair: Pair | undefined, { at }: Clock) =>
  pair && pair[0].length >= 12 && !readTime(pair[0]) && areIds(pair, '') && !pair[0].includes(at.slice(0, 3));

/** A time with no zone is worded like any other, and may be of a zone that the app names. */
const isTimestamp = (pair: Pair | undefined) =>
  pair?.every((word) => /^(zoned|digits)$/.test(readTime(word)?.form ?? ''));

/** What today's text has at a place that was learnt, if it is of the same kind. */
export function atPlace(parting: Parting, place: Place & Stretch, clocks: Clocks): Explained | undefined {
  const { from, to, was, again, clock = '', daysAhead = 0 } = place;
  const inPlace = { ...parting, floor: from };
  const words = wordsAt(inPlace);
  const whole = words?.from === from && words.to === to ? words : undefined;
  if (again !== undefined) return whole && hasShapeOf([was, again], whole.text) ? { ...whole, isId: true } : undefined;
  const [moments] = momentsOf(clocks, 'run') as [Moments];
  if (isPace(clock)) return whole && keepsPace(whole.pair, moments, clock) ? whole : undefined;
  const fields = clock.split(' ') as Field[];
  const proved = (some: Field[]) => some.filter((field) => !UNPROVED.includes(field)).join();
  return read(inPlace, to, {
    moments,
    leads: [daysAhead],
    maxGap: was.length,
    anyZone: place.anyZone === true,
    accepts: (reading) =>
      proved(reading.fields) === proved(fields) && (fields.includes('period') || !hasFields(reading, 'period')),
  });
}

/** In a playing under another clock, all that has moved with that clock is a reading of it, even one field. */
export function asMovedClock(parting: Parting, clocks: Clocks): Explained | undefined {
  const { old, at, floor } = parting;
  const [moments] = momentsOf(clocks, 'run') as [Moments];
  const words = wordsAt(parting);
  const pace = words && paceOf(words.pair, moments);
  const timestamp = words && pace && { ...words, kind: { clock: pace } };
  if (isTimestamp(words?.pair) || isLongId(words?.pair, clocks.then)) return timestamp;
  const start = Math.max(floor, at - REACH);
  const accepts = (reading: Reading) => {
    if (hasFields(reading, 'day', 'month')) return true;
    // A number or a letter by itself may be the start of an id, and is bound to be the date of some day.
    const isWhole = !/[a-z\d]{2}/i.test(old.slice(start + reading.to - 1, start + reading.to + 1));
    const isLetter = /^[a-z]$/i.test(old.slice(start + reading.from, start + reading.to));
    return isWhole && !isLetter && (reading.daysAhead === 0 || hasFields(reading, 'weekday'));
  };
  const found = read(parting, at + REACH, {
    moments,
    leads: LEADS,
    maxGap: LEARNT_GAP,
    anyZone: true,
    accepts,
  });
  if (!found || (timestamp && found.to < timestamp.to)) return timestamp;
  const { fields, daysAhead, anyZone } = found;
  return {
    ...found,
    kind: { clock: fields.join(' '), ...(daysAhead !== 0 && { daysAhead }), ...(anyZone && { anyZone }) },
  };
}

/**
 * No second playing shows what a process reads only once, or its zone. Such a text must have been the whole date of the
 * recording, and now be today's. A result must have the time too, since a record may well be of the day of
 * recording. In a text with `learnt` readings, any other date is fixed.
 */
export function asPresent(parting: Parting, clocks: Clocks, learnt: readonly Stretch[]): Explained | undefined {
  const onlyZone = learnt.length > 0;
  const isBeside = learnt.some(({ from, to }) => parting.at > from - NEAR && parting.at < to + NEAR);
  const words = wordsAt(parting);
  if (isLongId(words?.pair, clocks.then)) return undefined;
  const accepts = (reading: Reading) => {
    const has = (...fields: Field[]) => hasFields(reading, ...fields);
    if (reading.fields[0] === 'zone') return reading.to - reading.from >= 3;
    const isLoose =
      has('week') || has('quarter') || ((has('hour') || has('period') || clocks.isResult) && !has('minute'));
    return !onlyZone && !isLoose && isWholeDate(reading);
  };
  for (const moments of momentsOf(clocks, 'process')) {
    if (words && isTimestamp(words.pair)) {
      const time = readTime(words.pair[0]);
      if (!onlyZone && time && isWithin(time, moments[0].span) && keepsPace(words.pair, moments, 'timestamp'))
        return words;
      continue;
    }
    const found =
      (isBeside || mayBePresent(parting, moments)) &&
      read(parting, parting.at + REACH, {
        moments,
        leads: [0],
        maxGap: PRESENT_GAP,
        anyZone: false,
        accepts,
      });
    if (found) return found;
  }
  return undefined;
}

/** Most differences are nowhere near a date, and are spared the search. Other calendars come with other scripts. */
function mayBePresent({ old, sent, at, offset }: Parting, moments: Moments): boolean {
  const texts = [
    old.slice(Math.max(0, at - NEAR), at + NEAR),
    sent.slice(Math.max(0, at + offset - NEAR), at + offset + NEAR),
  ];
  const hasDay = ({ span }: Moment, side: number) => {
    const days = [span[0] - DAY_MS, ...span, span[1] + DAY_MS].map((ms) => new Date(ms).getUTCDate());
    return new RegExp(`(?:(?<!\\d)0?|\\d{6}0?)(?:${days.join('|')})(?!\\d)|[\\u0590-\\u109f]`).test(texts[side] ?? '');
  };
  return moments[0].zone !== moments[1].zone || moments.every(hasDay);
}

/** The whole dates in a text that are those of its own clock. */
export function presentReadingsIn(text: string, clock: Clock): Stretch[] {
  const moment = momentOf(clock, 'process');
  const accepts = (reading: Reading) => hasFields(reading, 'day', 'month', 'year');
  const search = { moments: [moment, moment] as const, leads: [0], maxGap: LEARNT_GAP, anyZone: false, accepts };
  const found: Stretch[] = [];
  for (const { index: at } of text.matchAll(new RegExp(`(?<!\\d)(?:20)?${clock.at.slice(2, 4)}(?!\\d)`, 'g'))) {
    const floor = found.at(-1)?.to ?? 0;
    const reading = at >= floor && read({ old: text, sent: text, at, floor, offset: 0 }, at + REACH, search);
    if (reading) found.push(reading);
  }
  return found;
}
