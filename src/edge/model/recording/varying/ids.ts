// An id that the app makes anew is known by two samples: the recorded one, and the one of a second playing.
import { readTime } from '../../../../util/text/times';
import { isRunFolder, isUuid, partsOf, SHORTEST } from '../../../../util/text/words';

type Samples = readonly [was: string, again: string];

/** A shorter number may be an amount or a count, which says something of the world. */
const LONG_NUMBER = 12;
/** Shorter samples may have kept to an alphabet by chance. */
const TELLING_LENGTH = 8;
const LABEL = /(?:(?<![a-zA-Z])(?:id|ID|[Nn]o|[Nn]umber|[Rr]ef)|(?<=[a-z])(?:I[dD]|No|Number|Ref))\W{0,6}$/;
/** What a bug leaves in the place of a value. */
const NO_VALUE = /(?:^|[_-])(?:undefined|null|NaN|Infinity|true|false|object)(?:$|[_-])|^0[0-]{3,}$/;

const isMixedCase = (word: string) => /[a-z]/.test(word) && /[A-Z]/.test(word);

/** Whether two words that differ are ids, and not times, amounts or choices among words. `before` is the text or the field's name before them. */
export function areIds(samples: Samples, before: string): boolean {
  const [was, again] = samples;
  if (samples.some(isRunFolder) || samples.every(readTime)) return false;
  const hasLabel = LABEL.test(before);
  const [unit, otherUnit] = samples.map((word) => /^-?\d+([a-z]{0,4})$/i.exec(word)?.[1]);
  if (unit !== undefined && unit === otherUnit) return hasLabel || Math.min(was.length, again.length) >= LONG_NUMBER;
  const looksRandom = (word: string) =>
    /\d|[a-z].*[A-Z].*[a-z].*[A-Z]/.test(word) || (hasLabel && word.length >= TELLING_LENGTH);
  return samples.some(looksRandom) && samples.every((word) => word.length >= SHORTEST && hasShapeOf(samples, word));
}

/** Whether a word is of the kind of both samples: it has what they share, their alphabet and about their length. */
export function hasShapeOf(samples: Samples, word: string): boolean {
  if (NO_VALUE.test(word)) return false;
  if (samples.some(isUuid)) return isUuid(word);
  const [was, again] = samples;
  const isTelling = was.length >= TELLING_LENGTH;
  // An id in both cases, such as a nanoid, has one length. One in base 36 may lose a few characters.
  const isFixed = was.length >= 2 * TELLING_LENGTH && was.length === again.length && samples.every(isMixedCase);
  const slack = isFixed ? 0 : Math.ceil(was.length / 4);
  const lengths = samples.map(({ length }) => length);
  if (word.length < Math.min(...lengths) - slack || word.length > Math.max(...lengths) + slack) return false;
  const alphabets = [/^\d+$/, /^[\da-f]+$/i, /^[\da-z]+$/];
  const alphabet = alphabets.find((each) => samples.every((sample) => each.test(sample)));
  const isInAlphabet = !alphabet || !(isTelling || was.length < SHORTEST) || alphabet.test(word);
  return isInAlphabet && (!isFixed || /[A-Z]/.test(word)) && keepsSteadyParts(samples, word);
}

/** As `refund` and `40` in `refund-40-9f3a`, or a label that is joined to the rest. */
function keepsSteadyParts([was, again]: Samples, word: string): boolean {
  const label = /^(?:[A-Z]{3}|[A-Za-z]{4})/.exec(was)?.[0];
  if (label && again.startsWith(label) && !word.startsWith(label)) return false;
  const others = partsOf(again);
  // One character may be shared by chance. A part that begins like a year is of the date, which both may have had.
  const isSteady = (part: string, at: number) =>
    (part.length > 1 ? others.includes(part) : at === 0 && others[0] === part) && !/^20\d\d/.test(part);
  const steady = partsOf(was).filter(isSteady);
  return partsOf(word).reduce((kept, part) => kept + Number(part === steady[kept]), 0) === steady.length;
}
