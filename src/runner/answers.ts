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
import { print } from '../json/print';
import { FAILED_RUNS_FOLDER } from '../model/recording/failed-runs';
import { Secrets } from '../text/secrets';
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
    else if (mode === 'record') await this.record(numbers, only(numbers, this.stored()));
    else if (mode === 'replay') await this.replay(numbers, this.stored(), this.file);
    else await this.refresh(numbers);
  }

  private async refresh(numbers: readonly number[]): Promise<void> {
    const recording = this.stored();
    const stored = numbers.filter((number) => recording.has(number));
    const changed = await this.replay(stored, recording, this.file);
    // What has changed for one run has changed for all. Runs that were never stored need not cost the others anew.
    const absent = numbers.filter((number) => !recording.has(number));
    const unchanged = stored.filter((number) => !changed.includes(number));
    if (changed.length > 0) await this.record(numbers, only(unchanged, recording));
    else if (absent.length > 0) await this.record(absent, recording);
  }

  /** Resolves to the numbers of the runs that asked for something which the recording lacks. */
  private async replay(numbers: readonly number[], recording: Recording, file: string): Promise<number[]> {
    const sources = new Map<number, ReplaySource>();
    const missed: number[] = [];
    const silent: number[] = [];
    const source: MakeSource = (number, options) => {
      const absence = `There is no recording of ${recording.size > 0 ? `run ${number}` : 'this scenario'} at ${relative(process.cwd(), file)}.`;
      const made = new ReplaySource(recording.get(number), { ...options, absence });
      sources.set(number, made);
      return made;
    };
    await this.play(numbers, source, ({ record }) => {
      if (recording.has(record.number) && record.traffic.length === 0) silent.push(record.number);
      if (sources.get(record.number)?.trouble() === undefined) return;
      missed.push(record.number);
      if (this.settings.replay) return;
      record.nextStep = { purpose: 'To record it anew', command: this.command('AGENT_SCENARIOS_MODE=refresh') };
    });
    this.warnOfSilence(silent, 'the recording was not used');
    return missed;
  }

  /** A run that errors keeps its answers in `recording`, so that an outage costs none. */
  private async record(numbers: readonly number[], recording: Recording): Promise<void> {
    const silent: number[] = [];
    let hasChanged = false;
    await this.live(numbers, ({ record, exchanges }) => {
      const stored = record.outcome === 'errored' ? undefined : exchanges();
      if (!stored) return;
      if (!record.traffic.some(({ speaker }) => speaker === 'agent')) silent.push(record.number);
      if (stored.length > 0) recording.set(record.number, stored);
      // It has done without a model. One that failed may only have crashed before it could ask.
      else if (record.outcome !== 'passed' || !recording.delete(record.number)) return;
      hasChanged = true;
    });
    if (hasChanged) this.save(this.file, recording);
    this.warnOfSilence(silent, "none of the agent's was recorded");
  }

  private warnOfSilence(numbers: readonly number[], consequence: string): void {
    if (numbers.length === 0) return;
    const inOrder = numbers.toSorted((one, other) => one - other);
    this.warnings.push(
      `No model request was seen in ${numbered('run', inOrder)}, so ${consequence}. ` +
        'If the agent does ask a model, its client bypasses the global fetch: give it `fetch: run.fetch`.',
    );
  }

  private save(file: string, recording: Recording): void {
    if (recording.size > 0) writeRecording(file, new Secrets().redact(this.where.name), recording);
    else files.rmSync(file, { force: true });
  }

  private async live(numbers: readonly number[], onPlayed?: (played: Played) => void): Promise<void> {
    const { name, testPath, project, output } = this.where;
    const file = join(output, FAILED_RUNS_FOLDER, fileNameFor(name, relative(output, testPath), project));
    const failed: Recording = new Map();
    let wasJudged = false;
    const source: MakeSource = (_, { secrets }) => new LiveSource(this.deadKeys, secrets);
    await this.play(numbers, source, (played) => {
      onPlayed?.(played);
      const { record } = played;
      wasJudged ||= record.outcome !== 'errored';
      const stored = record.outcome === 'failed' ? played.exchanges() : undefined;
      if (!stored?.length) return;
      failed.set(record.number, stored);
      const variable = `AGENT_SCENARIOS_REPLAY=${shellWord(`${relative(process.cwd(), file)}:${record.number}`)}`;
      record.nextStep = { purpose: 'To replay it offline', command: this.command(variable) };
    });
    if (wasJudged) this.save(file, failed);
  }

  private stored(): Recording {
    try {
      return files.existsSync(this.file) ? readRecording(this.file).recording : (new Map() as Recording);
    } catch (error) {
      if (error instanceof NewerRecording) throw error;
      if (this.settings.mode === 'record') return new Map();
      const remedy = `Restore it from version control, or record it anew:\n${this.command('AGENT_SCENARIOS_MODE=record')}`;
      throw new UsageError(`${messageOf(error)}\n${remedy}`);
    }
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

  private command(variable: string): string {
    const { name, testPath, project, jestArguments } = this.where;
    const selection = [
      '--runTestsByPath',
      relative(process.cwd(), testPath),
      ...(project ? ['--selectProjects', project] : []),
    ];
    const words = [...jestArguments, ...selection, '-t', namePattern(name)].map(shellWord);
    return new Secrets().redact([...inheritedVariables(), variable, 'npx jest', ...words].join(' '));
  }
}

/** What a script in package.json may have set for this run of Jest, and the user's shell lacks. */
function inheritedVariables(): string[] {
  const esm = '--experimental-vm-modules';
  const runs = process.env.AGENT_SCENARIOS_RUNS?.trim();
  return [
    ...([...process.execArgv, process.env.NODE_OPTIONS].join(' ').includes(esm) ? [`NODE_OPTIONS=${esm}`] : []),
    ...(runs ? [`AGENT_SCENARIOS_RUNS=${shellWord(runs)}`] : []),
  ];
}

function only(numbers: readonly number[], recording: Recording): Recording {
  return new Map([...recording].filter(([number]) => numbers.includes(number)));
}
