// An id that the app makes anew is known by two samples: the recorded one, and the one of a second playing.
import { readTime } from '../../../../util/text/times';
import { isRunFolder, isUuid, SHORTEST } from '../../../../util/text/words';

type Samples = readonly [was: string, again: string];

/** A shorter number may be an amount or a count, which says something of the world. */
const LONG_NUMBER = 8;
const LABEL = /(?:(?<![a-zA-Z])(?:id|ID)|(?<=[a-z])I[dD])\W{0,6}$/;
/** What a bug leaves in the place of a value. */
const NO_VALUE = /(?:^|[_-])(?:undefined|null|NaN|Infinity|true|false|object)(?:$|[_-])/;

/** Whether two words that differ are ids, and not choices among words. `before` is the text or the field's name before them. */
export function areIds(samples: Samples, before: string): boolean {
  if (samples.some((word) => isRunFolder(word) || readTime(word)?.form === 'date')) return false;
  const hasLabel = LABEL.test(before);
  if (samples.every((word) => /^\d+$/.test(word))) return hasLabel || samples[0].length >= LONG_NUMBER;
  const looksRandom = (word: string) => /\d|[a-z].*[A-Z].*[a-z].*[A-Z]/.test(word) || (hasLabel && word.length >= 8);
  return samples.some(looksRandom) && samples.every((word) => word.length >= SHORTEST && hasShapeOf(samples, word));
}

/** Whether a word is of the kind of both samples: it has what they share, their alphabet and about their length. */
export function hasShapeOf(samples: Samples, word: string): boolean {
  const [was, again] = samples;
  if (samples.some(isUuid)) return isUuid(word);
  if (NO_VALUE.test(word)) return false;
  const shared = (pattern: RegExp, part: (word: string) => string[]) => {
    const [parts, others] = [part(was), part(again)];
    const end = parts.findIndex((each, at) => each !== others[at] || !pattern.test(each));
    return parts.slice(0, end).every((each, at) => each === part(word)[at]);
  };
  // A part that begins like a year is of the date, which both samples may have had.
  const keepsLabels =
    shared(/^(?!20\d\d)[^]{2,}[_-]$|^[A-Z]{3,}$/, (text) => text.match(/^[A-Z]{3,}(?=\d)|[^_-]*[_-]|.+/g) ?? []) &&
    shared(/^[_-](?!20\d\d)[^]{2,}$/, (text) => (text.match(/[_-]?[^_-]+|[_-]/g) ?? []).reverse());
  // Short samples may have kept to an alphabet by chance.
  const isKnown = was.length + again.length >= 2 * LONG_NUMBER;
  const alphabet = [/^\d+$/, /^[\da-f]+$/i].find((each) => samples.every((sample) => each.test(sample)));
  const lengths = samples.map(({ length }) => length);
  const slack = Math.ceil(was.length / 4);
  const hasLength = word.length >= Math.min(...lengths) - slack && word.length <= Math.max(...lengths) + slack;
  return keepsLabels && hasLength && (!alphabet || !(isKnown || was.length < SHORTEST) || alphabet.test(word));
}
