import { dirname } from 'node:path';
import type { Json } from '../../../util/json/json';
import { files } from '../../../util/json/json-file';
import { LineTail } from '../../../util/json/line-reader';
import { recordingIn, storedForm, type Recording } from './recording-file';
import type { StoredRun } from './tape';

/**
 * The runs that have been paid for since a recording was last written, a line for each. They are kept beside it until
 * the scenario ends, since to write the whole file after each run would cost the square of their number.
 */
export class PendingRuns {
  readonly file: string;

  constructor(recordingFile: string) {
    this.file = `${recordingFile}.pending`;
  }

  get exist(): boolean {
    return files.existsSync(this.file);
  }

  /** With `anew`, all runs are being recorded again. */
  add(scenario: string, number: number, run: StoredRun, anew: boolean): void {
    files.mkdirSync(dirname(this.file), { recursive: true });
    const line = storedForm(scenario, new Map([[number, run]]), { anew });
    files.appendFileSync(this.file, `${JSON.stringify(line)}\n`);
  }

  /** A line that a kill has cut off is ignored. */
  applyTo(recording: Recording): void {
    let isFirst = true;
    for (const line of new LineTail<Record<string, Json>>(this.file).readNew()) {
      if (isFirst && line.anew) markOutdated(recording);
      isFirst = false;
      for (const run of recordingIn(line, this.file).recording) recording.set(...run);
    }
  }

  remove(): void {
    files.rmSync(this.file, { force: true });
  }
}

export function markOutdated(recording: Recording): void {
  for (const [number, { exchanges, ...run }] of recording) recording.set(number, { ...run, outdated: true, exchanges });
}
