// The ways to word a moment. The names come from Intl, and the libraries for dates use the same ones.
import { lazily, memoize } from '../../../../util/memoize';
import { DAY_MS } from '../../../../util/text/times';
import { HOUR_MS, nameOfZone, type Moment } from './clock';

export const FIELDS = [
  'weekday',
  'day',
  'month',
  'year',
  'quarter',
  'week',
  'hour',
  'minute',
  'period',
  'zone',
] as const;
export type Field = (typeof FIELDS)[number];

/** A text, and the fields that it gives. Two lists for one locale have the same style at the same index. */
export interface Wording {
  text: string;
  fields: Field[];
}

const wordings = (texts: string[], ...fields: Field[]): Wording[] => texts.map((text) => ({ text, fields }));

const STYLES: Intl.DateTimeFormatOptions[] = [
  { dateStyle: 'full', timeStyle: 'short' },
  { weekday: 'short', month: 'short', day: 'numeric', year: 'numeric', hour: 'numeric', hour12: true },
  { weekday: 'long', month: 'long', day: 'numeric', hour: 'numeric', dayPeriod: 'long' },
  { dateStyle: 'medium' },
  { dateStyle: 'short' },
  { weekday: 'long' },
  { weekday: 'short' },
  { month: 'long' },
  { month: 'short' },
];
const PARTS = { weekday: 'weekday', day: 'day', month: 'month', year: 'year', dayPeriod: 'period' } as const;

/** Regions, scripts and calendars whose words differ from their language's, and languages with three letters. */
const VARIANTS =
  'en-GB en-AU en-CA es-MX es-US es-PE fr-CA pt-PT de-AT de-CH zh-TW zh-HK sr-Latn ar-EG ar-SY ar-MA ar-DZ fil ceb yue ' +
  'ar-u-ca-islamic-umalqura fa-u-ca-gregory he-u-ca-hebrew ja-u-ca-japanese zh-TW-u-ca-roc';

const BUDDHIST_ERA = 543;

export const ENGLISH = 'en-US';

const allLocales = lazily(() => {
  const letters = [...'abcdefghijklmnopqrstuvwxyz'];
  const codes = letters.flatMap((first) => letters.map((second) => first + second));
  return Intl.DateTimeFormat.supportedLocalesOf([...codes, ...VARIANTS.split(' ')], { localeMatcher: 'lookup' });
});
const formatsOf = memoize((locale: string) =>
  STYLES.map((style) => new Intl.DateTimeFormat(locale, { ...style, timeZone: 'UTC' })),
);

/** In lower case, with ASCII digits and plain spaces, and of the same length. */
export const fold = (text: string) =>
  text.replace(/[^ -@[-~]/g, (char) => {
    if (/\p{Nd}/u.test(char)) return `${digitOf(char.charCodeAt(0))}`;
    return /\p{Zs}/u.test(char) ? ' ' : char.toLowerCase().charAt(0);
  });

/** Unicode gives each script's digits in a row, from zero. */
const digitOf = (code: number): number => (/\p{Nd}/u.test(String.fromCharCode(code - 1)) ? digitOf(code - 1) + 1 : 0);

const padded = (number: number | string) => `${number}`.padStart(2, '0');
const ordinal = (day: number) => `${day}${(Math.floor(day / 10) !== 1 && ['st', 'nd', 'rd'][(day % 10) - 1]) || 'th'}`;

function isoWeek(wallMs: number): number {
  const thursday = new Date(wallMs + (3 - ((new Date(wallMs).getUTCDay() + 6) % 7)) * DAY_MS);
  return Math.floor((thursday.getTime() - Date.UTC(thursday.getUTCFullYear(), 0)) / DAY_MS / 7) + 1;
}

const wordingsByHour = memoize((locale: string) =>
  memoize((hour: number): Wording[] => {
    const date = new Date(hour * HOUR_MS);
    const [day, month, year] = [date.getUTCDate(), date.getUTCMonth() + 1, date.getUTCFullYear()];
    const fromIntl = formatsOf(locale).flatMap((format) => {
      const parts = format.formatToParts(date);
      return Object.entries(PARTS).flatMap(([type, field]): Wording[] => {
        const text = fold(parts.find((part) => part.type === type)?.value ?? '');
        const other = /^\d+$/.test(text) ? padded(text.slice(-2)) : text.replaceAll('.', '');
        return wordings([text, other], field);
      });
    });
    const week = isoWeek(date.getTime());
    return [
      ...fromIntl,
      ...wordings([ordinal(day), day === 1 ? '1er' : `${day}`, `${day}`.padStart(2)], 'day'),
      ...wordings([`${month}`, padded(month)], 'month'),
      // A short Thai date has no word that tells its locale.
      ...wordings([`${year}`, `${year + BUDDHIST_ERA}`.slice(2)], 'year'),
      ...wordings([`${week}`, padded(week)], 'week'),
      ...wordings([`q${Math.ceil(month / 3)}`], 'quarter'),
      ...wordings([`${year}${padded(month)}${padded(day)}`], 'year', 'month', 'day'),
    ];
  }),
);

/** `wallMs` is what a clock on the wall shows, read as UTC. */
export const wordingsAt = (locale: string, wallMs: number) => wordingsByHour(locale)(Math.floor(wallMs / HOUR_MS));

/** The names and the other calendars' years that a locale has. Steps of 29 days meet every month and every weekday. */
const ownWordsOf = memoize((locale: string) => {
  const year = new Date().getUTCFullYear();
  const dates = Array.from({ length: 13 }, (_, nth) => Date.UTC(year, 0, 15 + nth * 29, nth * 2));
  const formats = formatsOf(locale).slice(0, 2);
  const parts = dates.flatMap((date) => formats.flatMap((format) => format.formatToParts(date)));
  const words = parts.filter(({ type }) => type in PARTS).map(({ value }) => fold(value).replace(/\.$/, ''));
  const patterns = [...new Set(words)].flatMap((word) => {
    // A recording may be some years old, so only a year's century counts.
    if (/^\d+$/.test(word)) return /^(?!20)\d{4}$/.test(word) ? `(?<!\\d)${word.slice(0, 2)}\\d\\d(?!\\d)` : [];
    // A name changes its ending with its case, as in Russian.
    const stem = word.slice(0, Math.max(3, word.length - 2)).replace(/[^\p{L}\p{M}\d]/gu, '.');
    return word.length > 3 ? stem : `(?<![a-z](?<!\\\\.))${stem}(?![a-z])`;
  });
  return new RegExp(patterns.join('|'), 'g');
});

/** The locales that have a word in a folded text. With `other`, that text must have other words of theirs. */
export const localesOf = (text: string, other?: string) =>
  allLocales().filter((locale) => {
    const words = text.match(ownWordsOf(locale))?.join();
    return words && (other === undefined || words !== (other.match(ownWordsOf(locale))?.join() ?? words));
  });

const ZONE_STYLES = ['short', 'long', 'shortOffset', 'longOffset'] as const;
/** Each knows short names that the others lack, such as `CEST` and `AEDT`. */
const WITH_SHORT_NAMES = [ENGLISH, 'en-GB', 'en-AU'];

const namesOf = memoize((key: string) => {
  const [zone = '', locale = '', hour] = key.split(' ');
  const ms = Number(hour) * HOUR_MS;
  const short = WITH_SHORT_NAMES.map((each) => nameOfZone(each, zone, 'short', ms));
  return [zone, ...short, ...ZONE_STYLES.map((style) => nameOfZone(locale, zone, style, ms))].map(fold);
});

export function zoneWordings(locale: string, { span, offsetMs, zone }: Moment): Wording[] {
  const [sign, minutes] = [offsetMs < 0 ? '-' : '+', Math.abs(offsetMs) / 60_000];
  const [hours, rest] = [Math.floor(minutes / 60), padded(minutes % 60)];
  const offsets = [`${padded(hours)}:${rest}`, padded(hours) + rest, rest === '00' ? `${hours}` : `${hours}:${rest}`];
  const names = zone ? namesOf(`${zone} ${locale} ${Math.floor(span[1] / HOUR_MS)}`) : [];
  return wordings([...offsets.map((offset) => sign + offset), ...names], 'zone');
}
