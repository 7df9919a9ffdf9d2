import { join, relative } from 'node:path';
import { files } from '../json/json-file';
import { LiveSource, type DeadKeys } from '../model/live-source';
import {
  fileNameFor,
  NewerRecording,
  readRecording,
  recordingPath,
  writeRecording,
  type Recording,
} from '../model/recording/recording-file';
import { ReplaySource } from '../model/recording/replay-source';
import { numbered } from '../text/count';
import { messageOf } from '../text/message-of';
import { namePattern, shellWord } from '../text/shell';
import { UsageError } from '../text/usage-error';
import type { MakeSource, Played } from './run-once';
import type { Settings } from './settings';

/** Where a scenario stands, and how it was started. */
export interface Whereabouts {
  name: string;
  testPath: string;
  /** The display name of its Jest project. */
  project: string | undefined;
  output: string;
  /** The arguments without which Jest would not find the same config again. */
  jestArguments: readonly string[];
}

export type PlayRuns = (
  numbers: readonly number[],
  source: MakeSource,
  amend: (played: Played) => void,
) => Promise<void>;

const FAILED_RUNS_FOLDER = 'failed-runs';

/** Decides where a scenario's runs get their model's answers from, and stores those that are to be kept. */
export class Answers {
  readonly warnings: string[] = [];
  private readonly file: string;

  constructor(
    private readonly where: Whereabouts,
    private readonly settings: Settings,
    private readonly deadKeys: DeadKeys,
    private readonly play: PlayRuns,
  ) {
    this.file = recordingPath(where.testPath, where.name, where.project);
  }

  async playAll(numbers: readonly number[]): Promise<void> {
    const { mode, replay } = this.settings;
    if (replay) await this.replay([replay.run], this.savedRun(replay), replay.file);
    else if (mode === 'live') await this.live(numbers);
    else if (mode === 'record') await this.record(numbers, this.stored(), true);
    else if (mode === 'replay') await this.replay(numbers, this.stored(), this.file);
    else await this.refresh(numbers);
  }

  private async refresh(numbers: readonly number[]): Promise<void> {
    const recording = this.stored();
    const missed = await this.replay(numbers, recording, this.file);
    // What has changed for one run has changed for all. Runs that were never stored need not cost the others anew.
    const hasChanged = missed.some((number) => recording.has(number));
    if (missed.length > 0) await this.record(hasChanged ? numbers : missed, recording, hasChanged);
  }

  /** Resolves to the numbers of the runs that asked for something which the recording lacks. */
  private async replay(numbers: readonly number[], recording: Recording, file: string): Promise<number[]> {
    const sources = new Map<number, ReplaySource>();
    const missed: number[] = [];
    const source: MakeSource = (number, options) => {
      const absence = `There is no recording of ${recording.size > 0 ? `run ${number}` : 'this scenario'} at ${relative(process.cwd(), file)}.`;
      const made = new ReplaySource(recording.get(number), { ...options, absence });
      sources.set(number, made);
      return made;
    };
    await this.play(numbers, source, ({ record }) => {
      if (sources.get(record.number)?.trouble() === undefined) return;
      missed.push(record.number);
      record.nextStep = { purpose: 'To record it anew', command: this.command('AGENT_SCENARIOS_MODE=refresh') };
    });
    return missed;
  }

  private async record(numbers: readonly number[], old: Recording, isWhole: boolean): Promise<void> {
    // A run that errors keeps its old answers, so that an outage costs no recording.
    const recording: Recording = new Map([...old].filter(([number]) => !isWhole || numbers.includes(number)));
    const silent: number[] = [];
    let added = 0;
    await this.live(numbers, ({ record, exchanges }) => {
      const stored = record.outcome === 'errored' ? undefined : exchanges();
      if (stored && record.traffic.length === 0) silent.push(record.number);
      if (!stored?.length) return;
      recording.set(record.number, stored);
      added++;
    });
    if (added > 0) writeRecording(this.file, this.where.name, recording);
    if (silent.length === 0) return;
    this.warnings.push(
      `No model request was seen in ${numbered(
        'run',
        silent.sort((one, other) => one - other),
      )}, so nothing was recorded. ` +
        'If the agent does ask a model, its client bypasses the global fetch: give it `fetch: run.fetch`.',
    );
  }

  private async live(numbers: readonly number[], onPlayed?: (played: Played) => void): Promise<void> {
    const { name, testPath, project, output } = this.where;
    const file = join(output, FAILED_RUNS_FOLDER, fileNameFor(name, relative(output, testPath), project));
    const failed: Recording = new Map();
    const source: MakeSource = (_, { secrets }) => new LiveSource(this.deadKeys, secrets);
    await this.play(numbers, source, (played) => {
      onPlayed?.(played);
      const { record } = played;
      const stored = record.outcome === 'failed' ? played.exchanges() : undefined;
      if (!stored?.length) return;
      failed.set(record.number, stored);
      const variable = `AGENT_SCENARIOS_REPLAY=${shellWord(`${relative(process.cwd(), file)}:${record.number}`)}`;
      record.nextStep = { purpose: 'To replay it offline', command: this.command(variable) };
    });
    if (failed.size > 0) writeRecording(file, name, failed);
    else files.rmSync(file, { force: true });
  }

  private stored(): Recording {
    try {
      return files.existsSync(this.file) ? readRecording(this.file) : (new Map() as Recording);
    } catch (error) {
      if (error instanceof NewerRecording) throw error;
      const remedy = `Restore it from version control, or delete it and run:\n${this.command('AGENT_SCENARIOS_MODE=record')}`;
      throw new UsageError(`${messageOf(error)}\n${remedy}`);
    }
  }

  private savedRun({ file, run }: NonNullable<Settings['replay']>): Recording {
    const recording = files.existsSync(file) ? readRecording(file) : undefined;
    if (recording?.has(run)) return recording;
    throw new UsageError(
      `AGENT_SCENARIOS_REPLAY: there is no run ${run} in ${file}. A later live run of the scenario replaces that file.`,
    );
  }

  private command(variable: string): string {
    const { name, testPath, project, jestArguments } = this.where;
    const selection = [
      '--runTestsByPath',
      relative(process.cwd(), testPath),
      ...(project ? ['--selectProjects', project] : []),
    ];
    return [variable, 'npx jest', ...[...jestArguments, ...selection, '-t', namePattern(name)].map(shellWord)].join(
      ' ',
    );
  }
}
