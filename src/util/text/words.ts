// Text as words, any of which real code may make anew in each run. A word's form says where it ends, and no more.
import { EPOCH, ISO_TIME } from './times';

/** The path of a run's folder, which this package names. */
const FOLDER = String.raw`(?:\b[A-Z]:)?(?:(?:/|\\+)[\w.~-]{1,100}){0,12}?(?:/|\\+)agent-scenarios-[\da-f]{32}`;
const UUID = String.raw`[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}`;

/** These are words even inside a longer name, such as `ticket-<UUID>`. */
const INNER = new RegExp(`(${FOLDER}|${UUID}|${ISO_TIME}|${EPOCH})`);
/** In JSON text, the letter of an escape is no part of the word after it. */
const PLAIN = /((?:(?<!\\)[nrt]|(?![nrt])[\w-])[\w-]*)/;

/** A shorter word stands in too many places for any to be told from another. */
export const SHORTEST = 4;

export const isRunFolder = (word: string) => /[\\/]/.test(word);
export const isInRunFolder = (path: string) => new RegExp(FOLDER).test(path);
export const isUuid = (word: string) => word.length === 36 && new RegExp(UUID).test(word);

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

/** The words that differ between two texts, in pairs, or `undefined` if anything else differs. */
export function pairWords(one: string, other: string): Pair[] | undefined {
  const [parts, others] = [splitWords(one), splitWords(other)];
  if (parts.length !== others.length) return undefined;
  const pairs: Pair[] = [];
  for (const [at, part] of parts.entries()) {
    const partner = others[at] ?? '';
    if (part === partner) continue;
    if (at % 2 === 0 || Math.min(part.length, partner.length) < SHORTEST) return undefined;
    pairs.push([part, partner]);
  }
  return pairs;
}
