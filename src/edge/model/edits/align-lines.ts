import diffSequences from 'diff-sequences';
import { groupBy } from '../../../util/json/group-by';

/** A longer line is a paragraph, and is taken a sentence at a time. */
const LONGEST_LINE = 200;
/** A run of changed lines that allows more pairs than this is halved, which keeps the time linear. */
const MOST_PAIRS = 40_000;
/** Two lines that share less of their words pair up only where nothing fits better. */
const ALIKE = 0.3;
const LAST_RESORT = 0.01;

/** A line of a text, or a sentence of a long line. */
export interface Line {
  text: string;
  /** The line break or space before it. The first line of a text has none. */
  gap: string | undefined;
  /** Which of the texts it is in, and on which line of that. */
  block: number;
  number: number;
}

/** A line that was kept, reworded, removed or added. A moved line is a row of removal and a row of addition. */
export interface Row {
  old?: Line;
  now?: Line;
  /** For a moved line, its other place. */
  moved?: Line;
}

export function linesOf(texts: readonly string[]): Line[] {
  return texts.flatMap((whole, block) =>
    whole.split(/(\r?\n)/).flatMap((line, at, parts) => {
      if (at % 2 === 1) return [];
      const sentences = line.length > LONGEST_LINE ? line.split(/(?<=[.!?]) (?=\S)/) : [line];
      return sentences.map((text, nth) => ({ text, gap: nth > 0 ? ' ' : parts[at - 1], block, number: at / 2 + 1 }));
    }),
  );
}

export const isBlank = (text: string) => text.trim() === '';

/** The rows have every line of each side once, and in order. */
export function alignLines(old: readonly Line[], now: readonly Line[]): Row[] {
  // A blank line would match any other, and so shift the pairs around it.
  const shared = (lines: readonly Line[], others: readonly Line[]) => {
    const texts = new Set(others.map(({ text }) => text));
    return lines.flatMap(({ text }, at) => (texts.has(text) && !isBlank(text) ? { text, at } : []));
  };
  const [one, other] = [shared(old, now), shared(now, old)];
  const kept: [number, number][] = [];
  diffSequences(
    one.length,
    other.length,
    (first, second) => one[first]?.text === other[second]?.text,
    (length, first, second) => {
      for (let at = 0; at < length; at++) kept.push([one[first + at]?.at ?? 0, other[second + at]?.at ?? 0]);
    },
  );
  const runs = [...kept, [old.length, now.length] as const].map(([oldEnd, nowEnd], at) => {
    const [oldAt, nowAt] = kept[at - 1] ?? [-1, -1];
    const next = at < kept.length ? [{ old: old[oldEnd], now: now[nowEnd] }] : [];
    return { removed: old.slice(oldAt + 1, oldEnd), added: now.slice(nowAt + 1, nowEnd), next };
  });
  const moves = movesAmong(
    runs.flatMap(({ removed }) => removed),
    runs.flatMap(({ added }) => added),
  );
  return runs.flatMap(({ removed, added, next }) => [...pairByWords(removed, added, moves), ...next]);
}

function movesAmong(removed: readonly Line[], added: readonly Line[]): Map<Line, Line> {
  const arrivals = groupBy(added, ({ text }) => text);
  const moves = new Map<Line, Line>();
  for (const line of removed) {
    const arrived = isBlank(line.text) ? undefined : arrivals.get(line.text)?.shift();
    if (arrived) moves.set(line, arrived).set(arrived, line);
  }
  return moves;
}

export const wordSetOf = (text: string) => new Set(text.toLowerCase().match(/\p{sc=Han}|[\p{L}\p{N}]+/gu));

/** The share of their words that two texts have in common, from 0 to 1. */
export function likeness(one: ReadonlySet<string>, other: ReadonlySet<string>): number {
  let shared = 0;
  for (const word of one) if (other.has(word)) shared++;
  return shared && (2 * shared) / (one.size + other.size);
}

/** Pairs each reworded line with what it became, so that the pairs are as alike as can be (Needleman and Wunsch). */
function pairByWords(old: readonly Line[], now: readonly Line[], moves: ReadonlyMap<Line, Line>): Row[] {
  if (old.length * now.length > MOST_PAIRS) {
    const [oldHalf, nowHalf] = [old.length >> 1, now.length >> 1];
    return [
      ...pairByWords(old.slice(0, oldHalf), now.slice(0, nowHalf), moves),
      ...pairByWords(old.slice(oldHalf), now.slice(nowHalf), moves),
    ];
  }
  const withWords = (line: Line) => ({ line, words: wordSetOf(line.text), isBlank: isBlank(line.text) });
  const [removed, added] = [old.map(withWords), now.map(withWords)];
  function scoreOf(oldAt: number, nowAt: number): number {
    const [one, other] = [removed[oldAt], added[nowAt]];
    if (!one || !other || one.isBlank !== other.isBlank || moves.has(one.line) || moves.has(other.line))
      return -Infinity;
    const share = likeness(one.words, other.words);
    return share >= ALIKE ? share : one.line.block === other.line.block ? LAST_RESORT : -Infinity;
  }
  const width = now.length + 1;
  const scores = new Float64Array((old.length + 1) * width);
  const bestFrom = (oldAt: number, nowAt: number) => scores[oldAt * width + nowAt] ?? 0;
  const ifPaired = (oldAt: number, nowAt: number) => scoreOf(oldAt, nowAt) + bestFrom(oldAt + 1, nowAt + 1);
  for (let oldAt = old.length - 1; oldAt >= 0; oldAt--)
    for (let nowAt = now.length - 1; nowAt >= 0; nowAt--)
      scores[oldAt * width + nowAt] = Math.max(
        ifPaired(oldAt, nowAt),
        bestFrom(oldAt + 1, nowAt),
        bestFrom(oldAt, nowAt + 1),
      );

  const rows: Row[] = [];
  for (let oldAt = 0, nowAt = 0; oldAt < old.length || nowAt < now.length;) {
    const best = bestFrom(oldAt, nowAt);
    if (ifPaired(oldAt, nowAt) === best) rows.push({ old: old[oldAt++], now: now[nowAt++] });
    else if (oldAt < old.length && bestFrom(oldAt + 1, nowAt) === best) rows.push({ old: old[oldAt++] });
    else rows.push({ now: now[nowAt++] });
  }
  return rows.map((row) => ({ ...row, moved: moves.get((row.old ?? row.now) as Line) }));
}
