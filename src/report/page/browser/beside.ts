import diffSequences from 'diff-sequences';
import type { Side } from '../../document/document';
import { button, el, fill, type Child } from './dom';

// A quoted id or a number is one token, so that a marked value is marked whole. Sentences go word by word.
const TOKEN = /"[^"\s]*"|-?[\p{L}\p{N}_]+(?:\.\d+)?|./gsu;
const MAX_TOKENS_ALL_MARKED = 40;
const CONTEXT = 40;

/** Two texts next to each other, with what they do not share marked. */
export function beside(good: Side, bad: Side): HTMLElement {
  const [left = [], right = []] = [good, bad].map(([, text]): string[] => text.match(TOKEN) ?? []);
  const sharedLeft = new Set<number>();
  const sharedRight = new Set<number>();
  diffSequences(
    left.length,
    right.length,
    (one, other) => left[one] === right[other],
    (length, one, other) => {
      for (let step = 0; step < length; step++) {
        sharedLeft.add(one + step);
        sharedRight.add(other + step);
      }
    },
  );
  // Long texts with little in common would be marked nearly all over, which shows nothing.
  const longest = Math.max(left.length, right.length);
  const sharedWords = [...sharedLeft].filter((index) => left[index] !== ' ').length;
  const unrelated = longest > MAX_TOKENS_ALL_MARKED && sharedWords < longest / 4;
  return el(
    'div',
    'beside',
    el('div', 'passed', el('h5', {}, good[0]), el('pre', {}, unrelated ? good[1] : marked(left, sharedLeft))),
    el('div', 'failed', el('h5', {}, bad[0]), el('pre', {}, unrelated ? bad[1] : marked(right, sharedRight))),
  );
}

function marked(tokens: readonly string[], shared: ReadonlySet<number>): Child {
  const stretches: { text: string; differs: boolean }[] = [];
  tokens.forEach((text, index) => {
    const last = stretches.at(-1);
    const joinsMarks = text === ' ' && last?.differs === true && !shared.has(index + 1);
    const differs = joinsMarks || !shared.has(index);
    if (last?.differs === differs) last.text += text;
    else stretches.push({ text, differs });
  });
  return stretches.map(({ text, differs }) => (differs ? el('mark', {}, text) : folded(text)));
}

/** The middle of a long stretch that both sides share would bury the differences. */
function folded(text: string): Child {
  const start = text.indexOf(' ', CONTEXT) + 1;
  const end = text.lastIndexOf(' ', text.length - CONTEXT);
  if (start === 0 || end - start < CONTEXT) return text;
  const middle = el('span', { tabindex: -1 });
  const unfold = () => {
    fill(middle, text.slice(start, end));
    middle.focus({ preventScroll: true });
  };
  fill(middle, button({ class: 'fold', 'aria-label': 'Show the part that is the same' }, unfold, '…'));
  return [text.slice(0, start), middle, text.slice(end)];
}
