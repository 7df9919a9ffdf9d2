// Text as words, any of which real code may make anew in each run. A word's form says where it ends, and no more.
import { isList, isRecord, ownField, type Json } from '../json/json';
import { EPOCH, ISO_TIME } from './times';

/** The path of a run's folder, which this package names. */
const FOLDER = String.raw`(?:\b[A-Z]:)?(?:(?:/|\\+)[\w.~-]{1,100}){0,12}?(?:/|\\+)agent-scenarios-[\da-f]{32}`;
const UUID = String.raw`[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}`;

/** Digits in a random id may read as a time by chance, so a time may touch only a label, an escape or a unit: `ORD…`, `%3D…`, `…ms`. */
const LONE_EPOCH = String.raw`${EPOCH}(?<!(?<!%)\d[a-zA-Z]{1,64}\d+)(?<!(?<![a-zA-Z\d%\\])[a-f]{1,64}\d+)(?![a-zA-Z]{1,3}\d|[a-zA-Z]{4}|[a-f]+\b)`;

/** A folder, a UUID and a time are words even inside a longer name, such as `ticket-<UUID>`. */
const INNER = new RegExp(`(${FOLDER}|${UUID}|${ISO_TIME}|${LONE_EPOCH})`);
/** In JSON text, the letter of an escape is no part of the word after it. */
const PLAIN = /((?:(?<!\\)[nrt]|(?![nrt])[\w-])[\w-]*)/;

/** A shorter word stands in too many places for any to be told from another. */
export const SHORTEST = 4;

export const isRunFolder = (word: string) => /[\\/]/.test(word);
export const isInRunFolder = (path: string) => new RegExp(FOLDER).test(path);
export const isUuid = (word: string) => word.length === 36 && new RegExp(UUID).test(word);
/** Whether a word of a seed may be an id that is drawn anew each time, as a UUID, a cuid or a nanoid is. */
export const mayBeDrawn = (word: string) =>
  isUuid(word) || (/^[\w-]{16,}$/.test(word) && /\d[a-zA-Z]|[A-Z]{2}[a-z]|[a-z][A-Z]{2}/.test(word));
/** An id may be generated only in part, as `refund-40-9f3a` is. */
export const partsOf = (word: string) => (isUuid(word) ? [word] : word.split(/[_-]+/).filter(Boolean));

/** The words are at the odd positions, and what is between them at the even ones. */
export function splitWords(text: string): string[] {
  return text.split(INNER).flatMap((part, at) => (at % 2 === 1 ? part : part.split(PLAIN)));
}

export const wordsIn = (text: string): string[] =>
  splitWords(text).filter((part, at) => at % 2 === 1 && part.length >= SHORTEST);

export const wordsOf = (value: unknown): string[] => wordsIn(JSON.stringify(value) ?? '');

export const replaceWords = (text: string, replace: (word: string) => string): string =>
  splitWords(text)
    .map((part, at) => (at % 2 === 1 && part.length >= SHORTEST ? replace(part) : part))
    .join('');

export type Pair = [one: string, other: string];

/** The words by which two values differ, in pairs, or `undefined` if anything else differs. */
export function pairWords(one: Json, other: Json): Pair[] | undefined {
  const pairs: Pair[] = [];
  return collectPairs(one, other, pairs) ? pairs : undefined;
}

/** The words that differ at the same places of two values, whatever else does. Two texts are read up to where they part. */
export function differingWords(one: Json | undefined, other: Json | undefined): Pair[] {
  const pairs: Pair[] = [];
  collectPairs(one, other, pairs);
  return pairs;
}

/** Returns whether only words differ. */
function collectPairs(one: Json | undefined, other: Json | undefined, pairs: Pair[]): boolean {
  if (one === other) return true;
  if (isList(one) && isList(other))
    return one.map((item, at) => collectPairs(item, other[at], pairs)).every(Boolean) && one.length === other.length;
  if (isRecord(one) && isRecord(other)) {
    const keys = [...new Set([...Object.keys(one), ...Object.keys(other)])];
    return keys.map((key) => collectPairs(ownField(one, key), ownField(other, key), pairs)).every(Boolean);
  }
  if (typeof one !== typeof other || (typeof one !== 'string' && typeof one !== 'number')) return false;
  const [parts, others] = [splitWords(`${one}`), splitWords(`${other as string | number}`)];
  let isSame = parts.length === others.length;
  for (const [at, part] of parts.entries()) {
    const partner = others[at] ?? '';
    if (part === partner) continue;
    if (at % 2 === 0) return false;
    if (Math.min(part.length, partner.length) < SHORTEST) isSame = false;
    else pairs.push([part, partner]);
  }
  return isSame;
}
