import { relative } from 'node:path';
import { files } from '../../util/json/json-file';
import { print } from '../../util/json/print';
import { FailedRuns } from '../../edge/model/recording/failed-runs';
import { PendingRuns } from '../../edge/model/recording/pending-runs';
import {
  NewerRecording,
  readRecording,
  recordingPath,
  writeRecording,
  type Recording,
} from '../../edge/model/recording/recording-file';
import { MissingPart } from '../../edge/model/recording/shared-parts';
import type { StoredRun } from '../../edge/model/recording/tape';
import { messageOf } from '../../util/text/message-of';
import { redact } from '../../util/text/secrets';
import { UsageError } from '../../util/text/usage-error';
import type { Settings } from '../settings';
import type { TestLocation } from './location';

/** A scenario's recording on disk. */
export class Shelf {
  readonly file: string;
  private readonly pending: PendingRuns;

  constructor(
    private readonly where: TestLocation,
    private readonly settings: Pick<Settings, 'mode'>,
  ) {
    this.file = recordingPath(where.testPath, where.name, where.project);
    this.pending = new PendingRuns(this.file);
  }

  keep(number: number, run: StoredRun, anew: boolean): void {
    try {
      this.pending.add(redact(this.where.name), number, run, anew);
    } catch {
      // The recording cannot be written either, and saving it will say so.
    }
  }

  /** The recording, with any runs that an interrupted Jest left beside it moved into it. */
  resumed(): Recording {
    const recording = this.stored();
    if (this.pending.exist) this.save(recording, recording);
    return recording;
  }

  save(recording: Recording, paid: Recording): void {
    const { name, testPath, project, output } = this.where;
    const scenario = redact(name);
    try {
      writeRecording(this.file, scenario, recording);
      this.pending.remove();
    } catch (error) {
      if (paid.size === 0) throw error;
      const spare = new FailedRuns(output, name, relative(output, testPath), project, 'recording');
      spare.save(scenario, recording);
      throw new UsageError(
        `The recording could not be written: ${messageOf(error)}\nIts answers are kept. Move ${spare.file} to ${this.file}.`,
      );
    }
  }

  stored(): Recording {
    let recording: Recording = new Map();
    try {
      if (files.existsSync(this.file)) recording = readRecording(this.file).recording;
      if (this.pending.exist) this.pending.applyTo(recording);
    } catch (error) {
      if (error instanceof NewerRecording) throw error;
      const { mode } = this.settings;
      if (mode === 'record' || (mode === 'refresh' && error instanceof MissingPart)) return recording;
      const again = error instanceof MissingPart ? 'refresh' : 'record';
      const remedy = `Restore it from version control, or record it anew:\n${this.where.command(`AGENT_SCENARIOS_MODE=${again}`)}`;
      throw new UsageError(`${messageOf(error)}\n${remedy}`);
    }
    return recording;
  }

  savedRun({ file, run }: NonNullable<Settings['replay']>): Recording {
    const saved = files.existsSync(file) ? readRecording(file) : undefined;
    if (!saved?.recording.has(run)) {
      throw new UsageError(
        `AGENT_SCENARIOS_REPLAY: there is no run ${run} in ${file}. A later live run of the scenario replaces that file.`,
      );
    }
    if (saved.scenario === redact(this.where.name)) return saved.recording;
    throw new UsageError(
      `AGENT_SCENARIOS_REPLAY names a run of another scenario, ${print(saved.scenario)}. Select that one with -t, or unset the variable.`,
    );
  }
}
