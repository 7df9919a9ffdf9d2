import diffSequences from 'diff-sequences';
import { oneLine } from '../../util/text/one-line';

const CONTEXT = 1;
const MAX_SHOWN = 60;
/** Comparing takes time in the square of the number of lines, if two texts share nothing. */
const MAX_COMPARED = 3000;

/** How two texts of several lines differ: `-` for a line of the first, `+` for one of the second. Empty for other values. */
export function lineDiff(one: unknown, other: unknown): string[] {
  if (typeof one !== 'string' || typeof other !== 'string' || ![one, other].some((text) => /\n./s.test(text)))
    return [];
  const [old = [], now = []] = [one, other].map((text) => text.match(/[^\n]*\n|[^\n]+/g) ?? []);
  const skipped = Math.max(0, [...old, ''].findIndex((line, at) => line !== now[at]) - CONTEXT);
  const lengthOf = (lines: string[]) => Math.min(lines.length - skipped, MAX_COMPARED);
  const lines: { sign: string; number: number; text: string }[] = [];
  let [oldAt, nowAt] = [skipped, skipped];
  function upTo(oldEnd: number, nowEnd: number): void {
    while (oldAt < oldEnd) lines.push({ sign: '-', text: old[oldAt] ?? '', number: ++oldAt });
    while (nowAt < nowEnd) lines.push({ sign: '+', text: now[nowAt] ?? '', number: ++nowAt });
  }
  const isCommon = (oldIndex: number, nowIndex: number) => old[skipped + oldIndex] === now[skipped + nowIndex];
  diffSequences(lengthOf(old), lengthOf(now), isCommon, (length, oldStart, nowStart) => {
    upTo(skipped + oldStart, skipped + nowStart);
    for (const end = nowAt + length; nowAt < end; oldAt++)
      lines.push({ sign: ' ', text: now[nowAt] ?? '', number: ++nowAt });
  });
  const isWhole = Math.max(old.length, now.length) - skipped <= MAX_COMPARED;
  // In a part of the texts, the last lines may only lack their partners.
  if (isWhole || lines.every(({ sign }) => sign === ' ')) upTo(skipped + lengthOf(old), skipped + lengthOf(now));

  const isNearChange = (at: number) =>
    lines.slice(Math.max(0, at - CONTEXT), at + CONTEXT + 1).some(({ sign }) => sign !== ' ');
  const near = lines.filter((_, at) => isNearChange(at));
  const width = `${near.at(-1)?.number}`.length;
  const shown = near.slice(0, MAX_SHOWN).map(({ sign, number, text }) => {
    const ending = sign === ' ' || text.endsWith('\n') ? '' : ' (no newline at the end)';
    return `${sign} ${`${number}`.padStart(width)} │ ${oneLine(text.replace(/\n$/, '').replaceAll('\t', '  '), 160)}${ending}`;
  });
  return near.length > MAX_SHOWN || !isWhole ? [...shown, '…'] : shown;
}
