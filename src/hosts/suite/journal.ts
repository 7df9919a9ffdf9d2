import { join } from 'node:path';
import { threadId } from 'node:worker_threads';
import type { CommandEvent } from '../../commands/frame';
import { redact } from '../../util/text/secrets';
import { files } from '../../util/json/json-file';
import type { RunRecord, ScenarioHeader } from '../../run/record/record';
import type { TestPlace } from './host';

export type JournalEvent =
  | { type: 'declare'; index: number; title: string }
  /** A file or folder that the test file reads, and does not import. */
  | { type: 'input'; file: string }
  | { type: 'start'; index: number; header: ScenarioHeader }
  | { type: 'run'; index: number; run: RunRecord }
  | { type: 'end'; index: number; problems: string[]; warnings?: string[] }
  | { type: 'late'; index: number; message: string }
  /** For each of the file's tests, in the order of the host's results: its scenario's index, if it is one. */
  | { type: 'positions'; scenarios: (number | null)[] }
  | CommandEvent
  /** The host has failed one of the file's tests, or the file, from outside. */
  | { type: 'failed' }
  | { type: 'problem'; message: string };

export interface Project {
  id: string;
  displayName?: { name: string };
}

export type JournalLine = JournalEvent & Omit<TestPlace, 'projectName'>;

/** Each worker has a file of its own. It appends at once, so that a worker that is killed loses no finished run. */
export function writeJournal(folder: string | undefined, { testPath, project }: TestPlace, event: JournalEvent): void {
  if (!folder) return;
  // The reporter finds a test by its title, and an input by its path. It redacts what it shows of them.
  const shown = event.type === 'declare' || event.type === 'input' ? event : redact(event);
  const file = join(folder, `${process.pid}-${threadId}.jsonl`);
  try {
    files.appendFileSync(file, `${JSON.stringify({ testPath, project, ...shown })}\n`);
  } catch (error) {
    // The reporter has finished, and has taken its folder with it.
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  }
}
