import { relative } from 'node:path';
import { files } from '../json/json-file';
import { LiveSource, type Providers } from '../model/live-source';
import {
  NewerRecording,
  readRecording,
  recordingPath,
  writeRecording,
  type Recording,
} from '../model/recording/recording-file';
import { markOutdated, PendingRuns } from '../model/recording/pending-runs';
import { Renaming } from '../model/recording/renaming';
import { ReplaySource } from '../model/recording/replay-source';
import { print } from '../json/print';
import { FailedRuns } from '../model/recording/failed-runs';
import { fromMessage } from '../expectations/finding';
import type { StoredRun } from '../model/recording/tape';
import { conductOf } from '../results/end-state';
import type { RunRecord } from '../results/record';
import { hasFinding, outcomeOf } from '../results/verdict';
import { Secrets } from '../text/secrets';
import { grouped, numbered } from '../text/count';
import { messageOf } from '../text/message-of';
import { shellWord } from '../text/shell';
import { UsageError } from '../text/usage-error';
import type { MakeSource, Played } from './run-once';
import type { AnswerSource, PlayRuns } from './run-scenario';
import { IDLE } from './run-warnings';
import type { Settings } from './settings';

/** Where a scenario stands, and how its user can run it again. */
export interface TestLocation {
  name: string;
  testPath: string;
  /** One test file may be run in several projects, each with a model of its own. */
  project: string | undefined;
  output: string;
  /** The shell command that runs this scenario alone. */
  command(variable: string): string;
}

const PASSES_OTHERWISE =
  'A run that failed when it was recorded passes in replay, with other calls or another reply. Unless you have mended the agent, it turns on timing, which a replay does not keep. Record it again.';
const KEPT_AFTER_CRASH =
  'A run failed before it asked a model, so its earlier recording was kept, and a replay may pass. Mend that failure, and record again.';

/** Answers from the model or from a recording, as the mode says. It stores those that are to be kept. */
export class RecordedAnswers implements AnswerSource {
  private readonly warnings = new Set<string>();
  private sawSilence = false;
  private readonly file: string;
  private readonly pending: PendingRuns;

  constructor(
    private readonly where: TestLocation,
    private readonly settings: Pick<Settings, 'mode' | 'replay'>,
    private readonly providers: Providers,
  ) {
    this.file = recordingPath(where.testPath, where.name, where.project);
    this.pending = new PendingRuns(this.file);
  }

  addWarnings(warnings: string[]): string[] {
    // The warning of silence has the same cause.
    return [...this.warnings, ...warnings.filter((warning) => !(this.sawSilence && warning === IDLE))];
  }

  async playAll(numbers: readonly number[], play: PlayRuns): Promise<void> {
    const { mode, replay } = this.settings;
    if (replay) await this.replay([replay.run], play, this.savedRun(replay), replay.file);
    else if (mode === 'live') await this.live(numbers, play);
    else if (mode === 'record') await this.record(numbers, play, this.resumed(), true);
    else if (mode === 'replay') await this.replay(numbers, play, this.stored(), this.file);
    else await this.refresh(numbers, play);
  }

  private async refresh(numbers: readonly number[], play: PlayRuns): Promise<void> {
    const recording = this.resumed();
    const stored = numbers.filter((number) => recording.has(number));
    const missed = await this.replay(stored, play, recording, this.file);
    // What has changed for one run has changed for all. Runs that were left out last time need not cost the others anew.
    const anew = missed.some((number) => !recording.get(number)?.outdated);
    for (const number of missed) recording.delete(number);
    const absent = numbers.filter((number) => !recording.has(number));
    if (absent.length > 0) await this.record(anew ? numbers : absent, play, recording, anew);
  }

  /** Resolves to the numbers of the runs that the recording could not give their verdict. */
  private async replay(
    numbers: readonly number[],
    play: PlayRuns,
    recording: Recording,
    file: string,
  ): Promise<number[]> {
    const sources = new Map<number, ReplaySource>();
    const missed: number[] = [];
    const silent: number[] = [];
    const source: MakeSource = (number, { timeOut, timeoutMs, values, ...options }) => {
      const { exchanges, timedOutMs = 0, recordedAt } = recording.get(number) ?? {};
      const renaming = values && recordedAt !== undefined ? new Renaming(values, Date.parse(recordedAt)) : undefined;
      const absence =
        timedOutMs > 0
          ? `The recorded run timed out after ${grouped(timedOutMs)} ms, and "timeoutMs" has since been raised.`
          : `There is no recording of ${recording.size > 0 ? `run ${number}` : 'this scenario'} at ${relative(process.cwd(), file)}.`;
      const made =
        timedOutMs > 0 && timeoutMs > timedOutMs
          ? new ReplaySource(undefined, { ...options, absence })
          : new ReplaySource(exchanges, { ...options, absence, renaming, ...(timedOutMs > 0 && { timeOut }) });
      sources.set(number, made);
      return made;
    };
    await play(numbers, source, ({ record }) => {
      const [stored, made] = [recording.get(record.number), sources.get(record.number)];
      if (stored?.exchanges.length && record.traffic.length === 0) silent.push(record.number);
      const departure = stored && departureFrom(stored, record, [...(made?.absentSecrets ?? [])]);
      const passesOtherwise =
        record.outcome === 'passed' &&
        stored?.failedAs !== undefined &&
        stored.failedAs !== conductOf(record, stored.recordedAt !== undefined);
      if (passesOtherwise && departure === undefined && !this.settings.replay) this.warnings.add(PASSES_OTHERWISE);
      if (departure !== undefined) {
        record.findings.push(fromMessage('provider', departure));
        record.outcome = outcomeOf(record);
      } else if (made?.error() === undefined) return;
      missed.push(record.number);
      if (this.settings.replay) return;
      record.nextStep = { purpose: 'To record it anew', command: this.where.command('AGENT_SCENARIOS_MODE=refresh') };
    });
    this.warnOfSilence(silent, 'the recording was not used');
    return missed;
  }

  /** A run that errors keeps its answers in `recording`, so that an outage costs none. So do runs that are not asked for. */
  private async record(numbers: readonly number[], play: PlayRuns, recording: Recording, anew: boolean): Promise<void> {
    const silent: number[] = [];
    const paid: Recording = new Map();
    let hasChanged = false;
    await this.live(numbers, play, ({ record, store }) => {
      if (record.outcome === 'errored') return;
      const stored = store();
      if (!record.traffic.some(({ speaker }) => speaker === 'agent')) silent.push(record.number);
      if (stored.exchanges.length > 0) {
        if (anew && paid.size === 0) markOutdated(recording);
        recording.set(record.number, stored);
        paid.set(record.number, stored);
        this.keep(record.number, stored, anew);
      } else if (!recording.has(record.number)) return;
      // As where a key is missing. That says nothing of the answers, which would cost money to get again.
      else if (hasFinding(record, 'crash', 'author')) return void this.warnings.add(KEPT_AFTER_CRASH);
      else recording.delete(record.number);
      hasChanged = true;
    });
    if (hasChanged) this.save(recording, paid);
    this.warnOfSilence(silent, "none of the agent's was recorded");
  }

  private keep(number: number, run: StoredRun, anew: boolean): void {
    try {
      this.pending.add(new Secrets().redact(this.where.name), number, run, anew);
    } catch {
      // The recording cannot be written either, and saving it will say so.
    }
  }

  /** The recording, with any runs that an interrupted Jest left beside it moved into it. */
  private resumed(): Recording {
    const recording = this.stored();
    if (this.pending.exist) this.save(recording, recording);
    return recording;
  }

  private warnOfSilence(numbers: readonly number[], consequence: string): void {
    if (numbers.length === 0) return;
    const inOrder = numbers.toSorted((one, other) => one - other);
    this.sawSilence = true;
    this.warnings.add(
      `No model request was seen in ${numbered('run', inOrder)}, so ${consequence}. ` +
        'If the agent does ask a model, its client bypasses the global fetch: give it `fetch: run.fetch`.',
    );
  }

  private save(recording: Recording, paid: Recording): void {
    const { name, testPath, project, output } = this.where;
    const scenario = new Secrets().redact(name);
    try {
      if (recording.size > 0) writeRecording(this.file, scenario, recording);
      else files.rmSync(this.file, { force: true });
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

  private async live(numbers: readonly number[], play: PlayRuns, onPlayed?: (played: Played) => void): Promise<void> {
    const { name, testPath, project, output } = this.where;
    const saved = new FailedRuns(output, name, relative(output, testPath), project);
    const failed: Recording = new Map();
    let wasJudged = false;
    const source: MakeSource = (_, options) => new LiveSource(this.providers, options);
    await play(numbers, source, (played) => {
      onPlayed?.(played);
      const { record } = played;
      wasJudged ||= record.outcome !== 'errored';
      const stored = record.outcome === 'failed' ? played.store() : undefined;
      if (!stored?.exchanges.length) return;
      failed.set(record.number, stored);
      const variable = `AGENT_SCENARIOS_REPLAY=${shellWord(`${relative(process.cwd(), saved.file)}:${record.number}`)}`;
      record.nextStep = { purpose: 'To replay it offline', command: this.where.command(variable) };
    });
    try {
      if (failed.size > 0) saved.save(new Secrets().redact(name), failed);
      if (wasJudged) saved.clearEarlier(failed.size > 0);
    } catch (error) {
      // The verdict and the recording do not depend on it.
      this.warnings.add(
        `Failed runs could not be saved for replay: ${messageOf(error)}. Make "output" a folder that can be written.`,
      );
    }
  }

  private stored(): Recording {
    let recording: Recording = new Map();
    try {
      if (files.existsSync(this.file)) recording = readRecording(this.file).recording;
      if (this.pending.exist) this.pending.applyTo(recording);
    } catch (error) {
      if (error instanceof NewerRecording) throw error;
      if (this.settings.mode === 'record') return recording;
      const remedy = `Restore it from version control, or record it anew:\n${this.where.command('AGENT_SCENARIOS_MODE=record')}`;
      throw new UsageError(`${messageOf(error)}\n${remedy}`);
    }
    return recording;
  }

  private savedRun({ file, run }: NonNullable<Settings['replay']>): Recording {
    const saved = files.existsSync(file) ? readRecording(file) : undefined;
    if (!saved?.recording.has(run)) {
      throw new UsageError(
        `AGENT_SCENARIOS_REPLAY: there is no run ${run} in ${file}. A later live run of the scenario replaces that file.`,
      );
    }
    if (saved.scenario === new Secrets().redact(this.where.name)) return saved.recording;
    throw new UsageError(
      `AGENT_SCENARIOS_REPLAY names a run of another scenario, ${print(saved.scenario)}. Select that one with -t, or unset the variable.`,
    );
  }
}

/** Why a replay's verdict cannot stand for the live one, although every request matched. */
function departureFrom({ timedOutMs, outcome }: StoredRun, record: RunRecord, absent: string[]): string | undefined {
  if (record.outcome === 'errored') return undefined;
  if (timedOutMs !== undefined && record.outcome === 'passed')
    return `The recorded run timed out after ${grouped(timedOutMs)} ms, which a replay does not show.`;
  if (absent.length === 0 || outcome === undefined || outcome === record.outcome) return undefined;
  const names = absent.map((name) => (name.startsWith('#') ? "a request's credential" : name)).join(' and ');
  return `The recorded run ${outcome}, but its answers held the value of ${names}, which is not stored. Set it, or rename the variable if it is no secret.`;
}
