import diffSequences from 'diff-sequences';
import type { Side } from '../../document/document';
import { el, type Child } from './dom';
import { folded } from './lazy';

// A quoted id or a number is one token, so that a marked value is marked whole. Sentences go word by word.
const TOKEN = /"[^"\s]*"|-?[\p{L}\p{N}_]+(?:\.\d+)?|./gsu;
const MAX_TOKENS_ALL_MARKED = 40;
const CONTEXT = 40;

/** Tokens that both sides share: how many, and where they start on each. */
type Stretch = Record<'length' | 'passed' | 'failed', number>;

/** Two texts next to each other, with what they do not share marked. */
export function beside(good: Side, bad: Side): HTMLElement {
  const [left = [], right = []] = [good, bad].map(([, text]): string[] => text.match(TOKEN) ?? []);
  const shared: Stretch[] = [];
  diffSequences(
    left.length,
    right.length,
    (one, other) => left[one] === right[other],
    (length, passed, failed) => shared.push({ length, passed, failed }),
  );
  // A space between two marks is marked with them.
  const stretches = shared.filter(({ length, passed }) => length > 1 || left[passed] !== ' ');
  // Long texts with little in common would be marked nearly all over, which shows nothing.
  const longest = Math.max(left.length, right.length);
  const sharedWords = stretches
    .flatMap(({ length, passed }) => left.slice(passed, passed + length))
    .filter((token) => token !== ' ');
  const unrelated = longest > MAX_TOKENS_ALL_MARKED && sharedWords.length < longest / 4;
  const draw = (side: 'passed' | 'failed', [label, text]: Side, tokens: string[]) =>
    el('div', side, el('h5', {}, label), el('pre', {}, unrelated ? text : marked(tokens, stretches, side)));
  return el('div', 'beside', draw('passed', good, left), draw('failed', bad, right));
}

function marked(tokens: readonly string[], stretches: readonly Stretch[], side: 'passed' | 'failed'): Child {
  let done = 0;
  const takeUpTo = (end: number) => tokens.slice(done, (done = end)).join('');
  const mark = (text: string) => text && el('mark', {}, text);
  const parts = stretches.map(({ length, [side]: start }) => [
    mark(takeUpTo(start)),
    shortened(takeUpTo(start + length)),
  ]);
  return [parts, mark(takeUpTo(tokens.length))];
}

/** The middle of a long stretch that both sides share would bury the differences. */
function shortened(text: string): Child {
  const start = text.indexOf(' ', CONTEXT) + 1;
  const end = text.lastIndexOf(' ', text.length - CONTEXT);
  if (start === 0 || end - start < CONTEXT) return text;
  const middle = folded({ class: 'fold', 'aria-label': 'Show the part that is the same' }, '…', text.slice(start, end));
  return [text.slice(0, start), middle, text.slice(end)];
}
