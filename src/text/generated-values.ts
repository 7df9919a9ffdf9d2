// What real code makes anew in each run: random ids, the time, and the path of the run's folder.

const FOLDER = String.raw`(?:\b[A-Z]:)?(?:(?:/|\\+)[\w.~-]{1,100}){0,12}?(?:/|\\+)agent-scenarios-[\da-f]{32}`;
const UUID = String.raw`[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}`;
const TIME = String.raw`(?<!\d)\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d(?::?\d\d)?)?)?(?!\d)`;
/** In seconds or milliseconds, from 2020 to 2052. */
const EPOCH = String.raw`(?<![\d.])(?:1[6-9]|2[0-5])\d{8}(?:\d{3})?(?!\.?\d)`;

const VALUE = new RegExp(`(${FOLDER}|${UUID}|${TIME}|${EPOCH})`, 'g');

export type ValueKind = 'folder' | 'uuid' | 'date' | 'time';

/** The values in a text that have such a form. */
export const valuesIn = (text: string): string[] => text.match(VALUE) ?? [];

export const replaceValues = (text: string, replace: (value: string) => string) => text.replace(VALUE, replace);

export function kindOf(value: string): ValueKind {
  if (/[\\/]/.test(value)) return 'folder';
  return value[8] === '-' ? 'uuid' : value.length === 10 && value[4] === '-' ? 'date' : 'time';
}

/** In milliseconds. A time with no zone is read as UTC. */
export function timeOf(value: string): number {
  if (/^\d+$/.test(value)) return Number(value) * (value.length === 10 ? 1000 : 1);
  const zoned = value.length === 10 || /[:.]\d+(Z|[+-][\d:]+)$/.test(value) ? value : `${value}Z`;
  return Date.parse(zoned.replace(' ', 'T').replace(/(T.*[+-]\d\d)$/, '$1:00'));
}

/** How far a time may be from that which is expected of it: setups run early, and machines have different zones. */
export const SLACK_MS = 15 * 3_600_000;

/** The values that differ between two texts, in pairs by their order, whatever else differs. */
export function alignValues(one: string, other: string): [string, string][] {
  const [values, others] = [valuesIn(one), valuesIn(other)];
  if (values.length !== others.length) return [];
  const pairs = values.map((value, at): [string, string] => [value, others[at] ?? '']);
  return pairs.filter(([value, partner]) => value !== partner && kindOf(value) === kindOf(partner));
}

/** The same, or `undefined` if anything else differs. */
export function pairValues(one: string, other: string): [string, string][] | undefined {
  const outline = (text: string) => text.split(VALUE).map((part, at) => (at % 2 === 0 ? part : kindOf(part)));
  return JSON.stringify(outline(one)) === JSON.stringify(outline(other)) ? alignValues(one, other) : undefined;
}
