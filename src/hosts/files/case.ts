import { messageOf } from '../../util/text/message-of';
import { unknownOptionOf, UsageError } from '../../util/text/usage-error';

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
export function problemIn(
  file: string,
  { line, lineOfKey }: Pick<Case, 'line' | 'lineOfKey'>,
  error: unknown,
): UsageError {
  const key = unknownOptionOf(error);
  return problemAt(file, (key === undefined ? undefined : lineOfKey?.(key)) ?? line, messageOf(error));
}

export function problemAt(file: string, line: number, problem: string): UsageError {
  return new UsageError(`${file}:${line}: ${problem}`);
}
