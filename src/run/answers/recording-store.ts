import { dirname, join, relative } from 'node:path';
import { failedRunsPath } from '../../edge/model/recording/failed-runs';
import {
  fileNameFor,
  MergeConflict,
  NewerRecording,
  readRecording,
  recordingIn,
  recordingPath,
  RECORDINGS_FOLDER,
  storedForm,
  writeRecording,
  type Recording,
} from '../../edge/model/recording/recording-file';
import { MissingPart } from '../../edge/model/recording/shared-parts';
import type { StoredRun } from '../../edge/model/recording/stored-run';
import { equalJson } from '../../util/json/equal-json';
import type { Json, JsonObject } from '../../util/json/json';
import { files } from '../../util/json/json-file';
import { LineTail } from '../../util/json/line-reader';
import { messageOf } from '../../util/text/message-of';
import { redact } from '../../util/text/secrets';
import { UsageError } from '../../util/text/usage-error';
import type { Settings } from '../settings';
import type { TestLocation } from './location';

/**
 * - `recording`: beside the test file, to be committed
 * - `failed`: the live runs that failed, for `AGENT_SCENARIOS_REPLAY`
 * - `reviewed`: the runs that `review` or a draft has made, so that neither they nor `refresh` pay for them again
 * - `unwritten`: a recording that could not be written in its own place
 */
type Kind = 'recording' | 'failed' | 'reviewed' | 'unwritten';

/**
 * A scenario's stored runs of one kind. A run that is added goes to a line of a `.pending` file until `write` merges
 * it in, since to write the whole file after each run would cost the square of their number.
 */
export class RecordingStore {
  readonly file: string;
  private readonly pendingFile: string;

  constructor(
    private readonly where: TestLocation,
    private readonly kind: Kind = 'recording',
  ) {
    this.file = pathOf(where, kind);
    this.pendingFile = `${this.file}.pending`;
  }

  get hasPending(): boolean {
    return files.existsSync(this.pendingFile);
  }

  /** A damaged file throws, unless this `mode` is to replace it. A pending line that a kill has cut off is ignored. */
  read(mode: Settings['mode'] = 'replay'): Recording {
    const { file, pendingFile } = this;
    const runs = this.readRuns(mode, () => (files.existsSync(file) ? [...readRecording(file).recording] : []));
    let lines: JsonObject[] = [];
    const added = this.readRuns(mode, () => {
      if (this.hasPending) lines = [...new LineTail<JsonObject>(pendingFile).readNew()];
      return lines.flatMap((line) => [...recordingIn(line, pendingFile).recording]);
    });
    return withRuns(runs, added, added.size > 0 && lines[0]?.anew === true);
  }

  /** The runs of one file, or none if it is unreadable and this `mode` is to replace it. */
  private readRuns(mode: Settings['mode'], read: () => [number, StoredRun][]): Recording {
    try {
      return new Map(read());
    } catch (error) {
      if (error instanceof NewerRecording) throw error;
      const again = error instanceof MissingPart || error instanceof MergeConflict ? 'refresh' : 'record';
      if (mode === 'record' || mode === again) return new Map();
      const restore =
        error instanceof MergeConflict
          ? `To review the merge first, restore one branch's ${RECORDINGS_FOLDER} folder from version control. To mend the conflict,`
          : 'Restore it from version control, or';
      const remedy = `${restore} record it anew:\n${this.where.command(`AGENT_SCENARIOS_MODE=${again}`)}`;
      throw new UsageError(`${messageOf(error)}\n${this.kind === 'recording' ? remedy : 'Delete that file.'}`);
    }
  }

  /** With `anew`, all runs are being recorded again. */
  add(number: number, run: StoredRun, anew = false): void {
    files.mkdirSync(dirname(this.file), { recursive: true });
    const line = { ...storedForm(redact(this.where.name), new Map([[number, run]])), anew };
    files.appendFileSync(this.pendingFile, `${JSON.stringify(line)}\n`);
  }

  /** Only a recording refers to shared files. Any other is whole, so that it can be sent to someone else. */
  write(runs: Recording): void {
    writeRecording(this.file, redact(this.where.name), runs, { isWhole: this.kind !== 'recording' });
    files.rmSync(this.pendingFile, { force: true });
  }

  remove(): void {
    for (const file of [this.file, this.pendingFile].filter(files.existsSync)) files.rmSync(file, { force: true });
  }
}

/** With `anew`, all runs were to be recorded again, so the earlier ones that remain are marked as outdated. */
export function withRuns(earlier: Recording, added: Recording, anew: boolean): Recording {
  const kept = [...earlier].map(([number, run]) => [number, anew ? { outdated: true as const, ...run } : run] as const);
  // The same answers leave the same bytes, so that recording again shows no change.
  const fresh = [...added].map(([number, run]) => {
    const old = earlier.get(number);
    const isSame = old?.clock && equalJson({ ...run, clock: old.clock } as unknown as Json, old as unknown as Json);
    return [number, isSame ? old : run] as const;
  });
  return new Map([...kept, ...fresh]);
}

function pathOf({ name, testPath, project, output }: TestLocation, kind: Kind): string {
  if (kind === 'recording') return recordingPath(testPath, name, project);
  const fileName = fileNameFor(name, relative(output, testPath), project, kind === 'unwritten' ? kind : undefined);
  return kind === 'reviewed' ? join(output, 'reviewed-runs', fileName) : failedRunsPath(output, fileName);
}
