import { messageOf } from '../../util/text/message-of';
import { unknownOptionOf, UsageError } from '../../util/text/usage-error';
import { print } from '../../util/json/print';

/** A scenario as a file gives it. Its spec is checked where all specs are. */
export interface Case {
  name: string;
  line: number;
  spec: Record<string, unknown>;
  /** Set for a table's row, which cannot name changes: only these tools may make any. */
  rowTools?: readonly string[];
  /** The line of a key at any depth, if the case has it just once. */
  lineOfKey?: (key: string) => number | undefined;
}

export type Place = Pick<Case, 'line' | 'lineOfKey'>;
/** Makes the error for a problem at some place in a file. */
export type Problem = (text: string) => Error;

/** A file's text, with its name as messages give it. */
export interface Source {
  file: string;
  text: string;
  /** By a heading or key as `plain` gives it, what it stands for. */
  columns?: ReadonlyMap<string, string>;
}

/** A heading without its case, spaces and punctuation. */
export const plain = (heading: string) => heading.toLowerCase().replace(/[\s_-]+/g, '');
export const renamed = ({ columns }: Source, heading: string) => columns?.get(plain(heading));

/** An error about a case, with its place: the line of an unknown key, or else the case's first. */
export function problemIn(file: string, { line, lineOfKey }: Place, error: unknown): UsageError {
  const key = unknownOptionOf(error);
  return problemAt(file, (key === undefined ? undefined : lineOfKey?.(key)) ?? line, messageOf(error));
}

export function problemAt(file: string, line: number, problem: string): UsageError {
  return new UsageError(`${file}:${line}: ${problem}`);
}

/** What a table's column, or a key that `columns` renames, can stand for in `expect`. */
export const CHECK_COLUMNS = ['tool', 'reply', 'reply lacks', 'reply number'] as const;
export type Checks = Partial<Record<(typeof CHECK_COLUMNS)[number], readonly string[]>>;

/** The `expect` of a case whose checks stand beside its request. A column that the file lacks is `undefined`. */
export function expectationsOf(checks: Checks, problem: Problem) {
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

function readNumber(cell: string, problem: Problem): number {
  if (/^[-−]?\d{16,}/.test(cell))
    throw problem(`${print(cell)} has too many digits for "reply number". Put it under "reply".`);
  // A comma divides thousands in one country and starts the decimals in the next.
  if (/^[-−]?\d+(\.\d+)?(e(-\d{1,2}|\+?(0?\d|1[0-4])))?$/i.test(cell)) return Number(cell.replace('−', '-'));
  throw problem(
    `${print(cell)} under "reply number" is not a plain number. Write digits, with a point for decimals, as in 1400.5.`,
  );
}
