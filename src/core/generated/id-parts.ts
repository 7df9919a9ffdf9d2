// An id may be generated only in part, as `refund-40-9f3a` is. The rest says something, and must not be let by with it.
import { realNow } from '../../util/text/real-now';
import { isUuid, SHORTEST, type Pair } from '../../util/text/words';

const partsOf = (word: string) => (isUuid(word) ? [word] : word.split(/[_-]+/).filter(Boolean));

/** The parts that stayed the same when the word was made again. No repeat can wait for the next day, so today is left out. */
export function steadyParts(word: string, repeats: readonly (string | undefined)[]): string[] {
  const others = repeats.map((other = '') => partsOf(other));
  const isToday = (part: string) => part === new Date(realNow()).toISOString().slice(0, 10).replaceAll('-', '');
  return partsOf(word).filter((part) => others.every((parts) => parts.includes(part)) && !isToday(part));
}

/** In this order. */
export function hasParts(word: string, parts: readonly string[]): boolean {
  return partsOf(word).reduce((found, part) => found + Number(part === parts[found]), 0) === parts.length;
}

/** The parts by which two ids differ, which a model may use by themselves. */
export function pairParts(one: string, other: string): Pair[] {
  const [parts, others] = [partsOf(one), partsOf(other)];
  if (parts.length !== others.length) return [];
  return parts
    .map((part, at): Pair => [part, others[at] ?? ''])
    .filter(([part, partner]) => part !== partner && part.length >= SHORTEST);
}
