import { commonLength } from '../../../../util/text/common-length';

export interface Stretch {
  from: number;
  to: number;
}

/** A stretch of a recorded text, and what today's text has in its place, from `sentFrom` on. */
export interface Fill extends Stretch {
  sentFrom: number;
  text: string;
}

/** A point at which two texts differ. They are the same from `floor` up to it, and `sent` is `offset` further on. */
export interface Parting {
  old: string;
  sent: string;
  at: number;
  floor: number;
  offset: number;
}

/** So much of the same text shows where two texts go on alike after an edit. */
const ANCHOR = 16;
/** Texts that take more searches than this have little in common, and are no match in any case. */
const MAX_SEARCHES = 400;

/**
 * Goes through two texts side by side, and asks `explain` about each difference. One that it cannot explain is passed
 * over, so that a stale request shows only its edits. `known` are the stretches of `old` that are known to vary,
 * in order. Each is looked for inside such an edit too, and is listed even if it is the same today.
 */
export function findFills<T extends Fill>(
  [old, sent]: readonly [string, string],
  explain: (parting: Parting) => T | undefined,
  known: readonly Stretch[],
): (T | Fill)[] {
  const fills: (T | Fill)[] = [];
  let [floor, offset, searches] = [0, 0, 0];

  /** Where the texts are next alike: after one word of each, or else at the next long stretch that both have. */
  function rejoin(at: number): [number, number] {
    const [end, sentEnd] = [endOfWord(old, at), endOfWord(sent, at + offset)];
    if (Math.min(end - at, sentEnd - at - offset) > 0 && sent.startsWith(old.slice(end, end + 4), sentEnd))
      return [end, sentEnd];
    for (let from = at; from + ANCHOR <= old.length && searches++ < MAX_SEARCHES; from += ANCHOR) {
      let found = sent.indexOf(old.slice(from, from + ANCHOR), at + offset);
      if (found === -1) continue;
      while (from > at && found > at + offset && old[from - 1] === sent[found - 1])
        [from, found] = [from - 1, found - 1];
      return [from, found];
    }
    return [old.length, sent.length];
  }

  function findMoved(at: number, [end, sentEnd]: [number, number]): T | undefined {
    const { from } = known.find((stretch) => stretch.from >= at && stretch.from < end) ?? {};
    for (let sentAt = at + offset; from !== undefined && sentAt < sentEnd; sentAt = endOfWord(sent, sentAt + 1)) {
      if (searches++ > MAX_SEARCHES) break;
      // The end of a word is followed by a separator, and what varies may begin on either side of that.
      for (const start of [sentAt, sentAt + 1]) {
        const fill = explain({ old, sent, at: from, floor: from, offset: start - from });
        if (fill) return fill;
      }
    }
    return undefined;
  }

  for (;;) {
    const at = floor + commonLength(old.slice(floor), sent.slice(floor + offset));
    const isEnd = at === old.length && at + offset === sent.length;
    for (const { from, to } of known) {
      if (from < floor || to >= at + Number(isEnd)) continue;
      fills.push({ from, to, sentFrom: from + offset, text: old.slice(from, to) });
      floor = to;
    }
    if (isEnd) return fills;
    let fill = explain({ old, sent, at, floor, offset });
    const [end, sentEnd] = fill ? [] : rejoin(at);
    if (end !== undefined && sentEnd !== undefined) {
      fill = findMoved(at, [end, sentEnd]);
      [floor, offset] = [end, sentEnd - end];
    }
    if (!fill) continue;
    fills.push(fill);
    [floor, offset] = [fill.to, fill.sentFrom + fill.text.length - fill.to];
  }
}

function endOfWord(text: string, at: number): number {
  while (/[\w-]/.test(text[at] ?? '')) at++;
  return at;
}

/** `text` with something else in each of these stretches, which are in order. */
export function replaced(text: string, stretches: readonly Pick<Fill, 'from' | 'to' | 'text'>[]): string {
  const parts = stretches.map(({ from, text: put }, nth) => text.slice(stretches[nth - 1]?.to ?? 0, from) + put);
  return parts.join('') + text.slice(stretches.at(-1)?.to ?? 0);
}
