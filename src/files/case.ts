import { UsageError } from '../text/usage-error';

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
}

/** Moves a message about an unknown key from the case's first line to the key's own. */
export function pointAtKey(
  message: string,
  file: string,
  { line, lineOfKey }: Pick<Case, 'line' | 'lineOfKey'>,
): string {
  const key = /unknown option "([^"]*)"/.exec(message)?.[1];
  const keyLine = key === undefined ? undefined : lineOfKey?.(key);
  return keyLine === undefined ? message : message.replace(`${file}:${line}:`, () => `${file}:${keyLine}:`);
}

export function problemAt(file: string, line: number, problem: string): UsageError {
  return new UsageError(`${file}:${line}: ${problem}`);
}
