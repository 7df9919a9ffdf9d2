import { UsageError } from '../text/usage-error';

/** A scenario as a file gives it. Its spec is checked where all specs are. */
export interface Case {
  name: string;
  line: number;
  spec: Record<string, unknown>;
  /** A table's row cannot name changes, so it names the tools that may make any. */
  changesOnlyBy?: readonly string[];
}

/** A file's text, with its name as messages give it. */
export interface Source {
  file: string;
  text: string;
}

export function problemAt(file: string, line: number, problem: string): UsageError {
  return new UsageError(`${file}:${line}: ${problem}`);
}
