import { print } from '../../util/json/print';
import type { Case } from './case';

/** What a table's column, or a key that `columns` renames, can stand for in `expect`. */
export const CHECK_COLUMNS = ['tool', 'reply', 'reply lacks', 'reply number'] as const;
export type Checks = Partial<Record<(typeof CHECK_COLUMNS)[number], readonly string[]>>;

/** The `expect` of a case whose checks stand beside its request. A column that the file lacks is `undefined`. */
export function expectationsOf(
  checks: Checks,
  problem: (text: string) => Error,
): Pick<Case, 'rowTools'> & { expect: object } {
  const filled = (column: keyof Checks) => checks[column]?.filter((cell) => cell.trim() !== '') ?? [];
  const replies = [
    ...filled('reply'),
    ...filled('reply lacks').map((not) => ({ not })),
    ...filled('reply number').map((cell) => ({ number: readNumber(cell, problem) })),
  ];
  const tools = filled('tool').flatMap((cell) =>
    /^(none|-)$/i.test(cell) ? [] : cell.split(/[\s,;+]+/).filter(Boolean),
  );
  if (!checks.tool && replies.length === 0) throw problem('the row checks nothing. Fill in its reply.');
  const reply = replies.length === 1 && typeof replies[0] === 'string' ? replies[0] : replies;
  const calls = tools.length > 0 ? tools : 'none';
  return { expect: { ...(checks.tool && { calls }), ...(replies.length > 0 && { reply }) }, rowTools: tools };
}

function readNumber(cell: string, problem: (text: string) => Error): number {
  if (/^[-−]?\d{16,}/.test(cell))
    throw problem(`${print(cell)} has too many digits for "reply number". Put it under "reply".`);
  // A comma divides thousands in one country and starts the decimals in the next.
  if (/^[-−]?\d+(\.\d+)?(e(-\d{1,2}|\+?(0?\d|1[0-4])))?$/i.test(cell)) return Number(cell.replace('−', '-'));
  throw problem(
    `${print(cell)} under "reply number" is not a plain number. Write digits, with a point for decimals, as in 1400.5.`,
  );
}
