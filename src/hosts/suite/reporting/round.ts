import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative, sep } from 'node:path';
import { LineReader } from '../../../util/json/line-reader';
import { ownKeeper } from '../../../edge/app/own-keeper';
import { pruneFailedRuns } from '../../../edge/model/recording/failed-runs';
import { formatAnnotations } from '../../../report/annotations';
import { removeReports } from '../../../report/output-folder';
import { publish } from '../../../report/publish';
import { applyGates, hasGates } from '../../../report/results/gates';
import { isGreen } from '../../../report/results/summarize';
import { outputOf, readSettings, settingsIfValid } from '../../../run/settings';
import { messageOf } from '../../../util/text/message-of';
import type { Invocation } from '../host';
import type { JournalLine } from '../journal';
import { Collector } from './collector';
import { Progress } from './progress';

const FOLLOW_INTERVAL_MS = 200;
const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

interface Options {
  /** The runner's name, for messages. */
  runner: string;
  rootDir: string;
  shard?: { index: number; count: number };
  hasCoverage: boolean;
  /** Whether the runner was asked for a part of the suite, in which case a lack of scenarios says nothing of the whole. */
  isFiltered(): boolean;
  onEnd?(): void;
}

/** A run of a suite, in the runner's main process, which prints the summary and writes the output folder. */
export class Round {
  readonly collector: Collector;
  /** What the workers must be told. */
  readonly invocation: Invocation;
  /** Why the runner must not exit with 0. */
  error: Error | undefined;
  private readonly reader = new LineReader<JournalLine>(mkdtempSync(join(tmpdir(), 'agent-scenarios-')));
  private readonly stopApps = ownKeeper(this.reader.folder);
  private readonly timer: NodeJS.Timeout;
  private hasEnded = false;

  constructor(private readonly options: Options) {
    const { rootDir, shard } = options;
    const { reader } = this;
    const collector = (this.collector = new Collector(rootDir));
    const settings = settingsIfValid(rootDir);
    const output = settings && outputOf(settings, rootDir);
    this.invocation = { rootDir, reportFolder: output, journal: reader.folder };
    const progress = process.stderr.isTTY ? new Progress(reader.folder, say) : undefined;
    const follow = () => {
      for (const line of reader.readNew()) {
        if (line.type === 'start') this.listenForSignals();
        if (line.type === 'run') progress?.runEnded();
        const scenario = collector.add(line);
        if (scenario) progress?.scenarioEnded(scenario);
        // In band, runs that were read now would be held twice.
        if (line.type === 'start' && !progress) return clearInterval(timer);
      }
      progress?.tick();
    };
    const timer = (this.timer = setInterval(() => {
      try {
        follow();
      } catch (error) {
        collector.add({ type: 'problem', testPath: '', message: `The journal could not be read: ${messageOf(error)}` });
        clearInterval(timer);
      }
    }, FOLLOW_INTERVAL_MS).unref());
    process.once('exit', this.onExit);
    // Even a shard that is killed before its first scenario must leave nothing for `merge` to take as its own.
    if (output !== undefined && shard) removeReports(output);
  }

  /** `how` the runner has left test files unfinished, if it has. It may be called more than once. */
  finish(how?: string): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    const { reader, collector, options } = this;
    process.off('exit', this.onExit);
    for (const signal of SIGNALS) process.off(signal, this.onSignal);
    clearInterval(this.timer);
    this.stopApps();
    try {
      for (const line of reader.readNew()) collector.add(line);
      if (collector.failedAfterTests) this.error = new Error('A tool was called after its test file had ended.');
      for (const problem of collector.checkFailedFiles()) {
        this.error = new Error(problem);
        say(problem);
      }
      this.report(how && `${options.runner} ${how}, so scenarios may be missing.`);
      rmSync(reader.folder, { recursive: true, force: true });
    } catch (error) {
      // A runner exits with 1 for a reporter's error, but does not print it.
      this.error = new Error(`agent-scenarios could not write its report: ${messageOf(error)}`);
      say(`${this.error.message}\nThe finished runs are kept in ${reader.folder}, as JSON Lines.`);
    } finally {
      options.onEnd?.();
    }
  }

  /** In band, a test's `process.exit()` ends the runner itself, with any code that it likes. */
  private readonly onExit = (): void => {
    this.finish('exited before its tests had ended');
    if (this.error && !process.exitCode) process.exitCode = 1;
  };

  /** Only once there are scenarios, since in band a listener keeps a signal from ending a test that loops for ever. */
  private listenForSignals(): void {
    for (const signal of SIGNALS)
      if (!process.listeners(signal).includes(this.onSignal)) process.on(signal, this.onSignal);
  }

  private readonly onSignal = (signal: NodeJS.Signals): void => {
    this.finish(`was interrupted by ${signal}`);
    // As it would have ended with no listener.
    process.kill(process.pid, signal);
  };

  private report(cutShort: string | undefined): void {
    const { rootDir, shard, hasCoverage } = this.options;
    const workspace = process.env.GITHUB_WORKSPACE;
    const extras = {
      shard,
      root: workspace ? relative(workspace, rootDir).replaceAll(sep, '/') : undefined,
    };
    const { results, anyRan } = this.collector.finish(extras, cutShort);
    const { reportFolder } = this.invocation;
    // `merge` must hear from a shard that had no scenario.
    const isEmpty = !anyRan && !shard;
    // A file that could not be loaded may hold scenarios, and the last report would speak for them.
    if (isEmpty && reportFolder !== undefined && results.problems.length > 0) removeReports(reportFolder);
    if (isEmpty && this.options.isFiltered()) return;
    const settings = readSettings(rootDir);
    // A suite that has lost all of its scenarios must not pass its gates.
    if (isEmpty && !hasGates(settings)) return;

    const folder = outputOf(settings, rootDir);
    if (!settings.replay) pruneFailedRuns(folder);
    const gated = shard || settings.replay ? results : applyGates(results, settings);
    if (!isGreen(gated)) this.error = new Error('A scenario did not pass, or a gate was missed.');
    if (process.env.GITHUB_ACTIONS === 'true') formatAnnotations(gated).forEach(say);
    publish(gated, { folder, say: anyRan || !shard ? say : () => {}, coverage: hasCoverage });
  }
}

/** To stderr, which leaves stdout to a runner's JSON. */
function say(text: string): void {
  process.stderr.write(`${text}\n`);
}
