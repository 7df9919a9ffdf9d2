// What real code makes anew in each run: random ids, the time, and the path of the run's folder.

const FOLDER = String.raw`(?:\b[A-Z]:)?(?:(?:/|\\+)[\w.~-]{1,100}){0,12}?(?:/|\\+)agent-scenarios-[\da-f]{32}`;
const UUID = String.raw`[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}`;
const TIME = String.raw`(?<!\d)\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d(?::?\d\d)?)?)?(?!\d)`;
const EPOCH_MS = String.raw`(?<![\d.])[12]\d{12}(?![\d.]\d|\d)`;

const VALUE = new RegExp(`(${FOLDER}|${UUID}|${TIME}|${EPOCH_MS})`, 'g');

export type ValueKind = 'folder' | 'uuid' | 'date' | 'time';

/** The values in a text that have such a form. */
export const valuesIn = (text: string): string[] => text.match(VALUE) ?? [];

export const replaceValues = (text: string, replace: (value: string) => string) => text.replace(VALUE, replace);

export function kindOf(value: string): ValueKind {
  if (/[\\/]/.test(value)) return 'folder';
  return value[8] === '-' ? 'uuid' : value.length === 10 ? 'date' : 'time';
}

/** In milliseconds. A time with no zone is read as UTC. */
export function timeOf(value: string): number {
  if (/^\d+$/.test(value)) return Number(value);
  const zoned = value.length === 10 || /[:.]\d+(Z|[+-][\d:]+)$/.test(value) ? value : `${value}Z`;
  return Date.parse(zoned.replace(' ', 'T').replace(/(T.*[+-]\d\d)$/, '$1:00'));
}

/** How far a time may be from that which is expected of it: setups run early, and machines have different zones. */
export const SLACK_MS = 15 * 3_600_000;

/** The values that differ between two texts, in pairs, or `undefined` if anything else does. */
export function pairValues(one: string, other: string): [string, string][] | undefined {
  const [parts, otherParts] = [one.split(VALUE), other.split(VALUE)];
  if (parts.length !== otherParts.length) return undefined;
  const pairs: [string, string][] = [];
  for (const [at, part] of parts.entries()) {
    const otherPart = otherParts[at] ?? '';
    if (part === otherPart) continue;
    if (at % 2 === 0 || kindOf(part) !== kindOf(otherPart)) return undefined;
    pairs.push([part, otherPart]);
  }
  return pairs;
}
