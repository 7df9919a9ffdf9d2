import { Code, literally } from '../../util/json/code';
import type { Json } from '../../util/json/json';
import { oneLine } from '../../util/text/one-line';
import { splitWords } from '../../util/text/words';

/** Prints as its source code and works as a matcher, so that a check can be tried before it is shown. */
export class Matcher extends Code {
  constructor(
    text: string,
    readonly asymmetricMatch: (value: unknown) => boolean,
    /** What a run had in its place. */
    readonly sample?: Json,
  ) {
    super(text);
  }

  toAsymmetricMatcher(): string {
    return this.text;
  }
}

export const ABSENT = new Matcher('undefined', (value) => value === undefined);
export const ANYTHING = new Matcher('expect.anything()', (value) => value !== undefined && value !== null);
/** Holds the place of a new record's generated field while runs are compared. The written pattern leaves that field out. */
export const LEFT_OUT = new Matcher('(generated)', () => true);

const commentOn = (why: string | undefined) => (why ? ` /* ${oneLine(why).replaceAll('*/', '* /')} */` : '');

export function anyLike(sample: string | number, why?: string): Matcher {
  const text = `expect.any(${typeof sample === 'number' ? 'Number' : 'String'})${commentOn(why)}`;
  return new Matcher(text, (value) => typeof value === typeof sample, sample);
}

/** For a text that has more than generated words, as `/tickets/t-81f3/close` does. Only those words may differ. */
export function textLike(sample: string, isGenerated: (word: string) => boolean, why?: string): Matcher | undefined {
  const parts = splitWords(sample);
  const isOpen = (part: string, at: number) => at % 2 === 1 && isGenerated(part);
  if (!parts.some(isOpen) || !parts.some((part, at) => !isOpen(part, at) && /[\p{L}\p{N}]/u.test(part)))
    return undefined;
  const pieces = parts.map((part, at) =>
    !isOpen(part, at) ? literally(part) : /^[\w-]+$/.test(part) ? '[\\w-]+' : '.+',
  );
  const pattern = new RegExp(`^${pieces.join('')}$`);
  return new Matcher(
    `expect.stringMatching(${pattern})${commentOn(why)}`,
    (value) => typeof value === 'string' && pattern.test(value),
    sample,
  );
}
