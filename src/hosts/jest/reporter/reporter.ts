import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative, sep } from 'node:path';
import { pruneFailedRuns } from '../../../model/recording/failed-runs';
import { LineReader } from '../../../json/line-reader';
import { formatAnnotations } from '../../../report/annotations';
import { removeReports } from '../../../report/output-folder';
import { publish } from '../../../report/publish';
import { applyGates, hasGates } from '../../../results/gates';
import { isGreen } from '../../../results/summarize';
import { outputOf, readSettings, type Settings } from '../../../runner/settings';
import { count } from '../../../text/count';
import { messageOf } from '../../../text/message-of';
import { Collector } from './collector';
import { isFiltered, type Filters } from './filters';
import { announceInvocation, readInvocation } from '../invocation';
import type { FileResult } from './jest-failures';
import type { JournalLine, Project } from '../../../suite/journal';
import { Progress } from './progress';
import { watchMode, type WatchedProject } from './watch-mode';

const FOLLOW_INTERVAL_MS = 200;
const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** The part of Jest's global config that is used here. */
interface GlobalConfig extends Filters {
  rootDir: string;
  collectCoverage?: boolean;
  shard?: { shardIndex: number; shardCount: number };
  watch?: boolean;
  updateSnapshot?: string;
}

interface ReporterContext {
  /** Starts a round in watch mode, unless one is running. */
  startRun?(config: GlobalConfig): unknown;
}

interface Session {
  reader: LineReader<JournalLine>;
  collector: Collector;
  timer: NodeJS.Timeout;
}

/** Prints the closing summary and writes the output folder. Verdicts do not depend on it. */
export default class AgentScenariosReporter {
  private session: Session | undefined;
  private error: Error | undefined;
  /** By test file, of those that have ended. */
  private readonly projects = new Map<string, WatchedProject>();

  constructor(
    private readonly config: GlobalConfig,
    _options?: unknown,
    private readonly context: ReporterContext = {},
  ) {}

  onRunStart(): void {
    const { rootDir } = this.config;
    const { task, journal } = readInvocation();
    // A command reads the journal itself, and leaves the last report as it is.
    if (task) return announceInvocation({ rootDir, task, journal });
    if (this.isWatching()) watchMode().roundStarted();
    const reader = new LineReader<JournalLine>(mkdtempSync(join(tmpdir(), 'agent-scenarios-')));
    const collector = new Collector(rootDir);
    const output = this.usableSettings()?.output;
    announceInvocation({ rootDir, reportFolder: output, journal: reader.folder });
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
    const timer = setInterval(() => {
      try {
        follow();
      } catch (error) {
        collector.add({ type: 'problem', testPath: '', message: `The journal could not be read: ${messageOf(error)}` });
        clearInterval(timer);
      }
    }, FOLLOW_INTERVAL_MS).unref();
    this.session = { reader, collector, timer };
    this.error = undefined;
    process.once('exit', this.onExit);
    // Even a shard that is killed before its first scenario must leave nothing for `merge` to take as its own.
    if (output !== undefined && this.config.shard) removeReports(output);
  }

  onTestResult(test: { context: { config: Project & WatchedProject } }, result: FileResult): void {
    this.projects.set(result.testFilePath, test.context.config);
    this.session?.collector.addFileResult(result, test.context.config);
  }

  onRunComplete(_contexts: unknown, { numTotalTestSuites }: { numTotalTestSuites: number }): void {
    const left = numTotalTestSuites - (this.session?.collector.finishedFiles ?? 0);
    this.finish(
      left > 0 ? `Jest stopped with ${count(left, 'test file')} not run, so scenarios may be missing.` : undefined,
    );
  }

  /** In band, a test's `process.exit()` ends Jest itself, with any code that it likes. */
  private readonly onExit = (): void => {
    this.finish('Jest exited before its tests had ended, so scenarios may be missing.');
    if (this.error && !process.exitCode) process.exitCode = 1;
  };

  /** Only once there are scenarios, since in band a listener keeps a signal from ending a test that loops for ever. */
  private listenForSignals(): void {
    for (const signal of SIGNALS)
      if (!process.listeners(signal).includes(this.onSignal)) process.on(signal, this.onSignal);
  }

  private readonly onSignal = (signal: NodeJS.Signals): void => {
    this.finish(`Jest was interrupted by ${signal}, so scenarios may be missing.`);
    // As it would have ended with no listener.
    process.kill(process.pid, signal);
  };

  private finish(cutShort: string | undefined): void {
    if (!this.session) return;
    const { reader, collector, timer } = this.session;
    // Under `--bail`, Jest may complete a run more than once.
    this.session = undefined;
    process.off('exit', this.onExit);
    for (const signal of SIGNALS) process.off(signal, this.onSignal);
    clearInterval(timer);
    try {
      for (const line of reader.readNew()) collector.add(line);
      if (collector.failedAfterTests) this.error = new Error('A tool was called after its test file had ended.');
      this.report(collector, cutShort);
      rmSync(reader.folder, { recursive: true, force: true });
    } catch (error) {
      // Jest exits with 1 for a reporter's error, but does not print it.
      this.error = new Error(`agent-scenarios could not write its report: ${messageOf(error)}`);
      say(`${this.error.message}\nThe finished runs are kept in ${reader.folder}, as JSON Lines.`);
    } finally {
      announceInvocation({ ...readInvocation(), journal: undefined });
    }
    if (this.isWatching()) this.awaitEdits(collector);
  }

  private isWatching(): boolean {
    return Boolean(this.config.watch || this.config.watchAll);
  }

  private awaitEdits({ caseFiles }: Collector): void {
    for (const [testPath, project] of this.projects) {
      for (const file of caseFiles.get(testPath) ?? []) watchMode().addCaseFile(file, project);
    }
    // As in Jest's own rounds, an order to update snapshots holds for one only.
    const next = { ...this.config, ...(this.config.updateSnapshot === 'all' && { updateSnapshot: 'none' }) };
    watchMode().roundEnded(this.usableSettings()?.output, caseFiles.keys(), () => this.context.startRun?.(next));
  }

  getLastError(): Error | undefined {
    return this.error;
  }

  private settings(): Settings & { output: string } {
    const settings = readSettings(this.config.rootDir);
    return { ...settings, output: outputOf(settings, this.config.rootDir) };
  }

  /** A bad setting is reported by the first scenario, and is no reason to fail a run that has none. */
  private usableSettings(): (Settings & { output: string }) | undefined {
    try {
      return this.settings();
    } catch {
      return undefined;
    }
  }

  private report(collector: Collector, cutShort: string | undefined): void {
    const { rootDir, shard, collectCoverage = false } = this.config;
    const workspace = process.env.GITHUB_WORKSPACE;
    const extras = {
      shard: shard && { index: shard.shardIndex, count: shard.shardCount },
      root: workspace ? relative(workspace, rootDir).replaceAll(sep, '/') : undefined,
    };
    const { results, anyRan } = collector.finish(extras, cutShort);
    // `merge` must hear from a shard that had no scenario.
    if (!anyRan && !shard) {
      const usable = this.usableSettings();
      // A file that could not be loaded may hold scenarios, and the last report would speak for them.
      if (usable && results.problems.length > 0) removeReports(usable.output);
      // A suite that has lost all of its scenarios must not pass its gates.
      if (!usable || !hasGates(usable) || isFiltered(this.config, process.argv.slice(2))) return;
    }

    const settings = this.settings();
    if (!settings.replay) pruneFailedRuns(settings.output);
    const gated = shard || settings.replay ? results : applyGates(results, settings);
    if (!isGreen(gated)) this.error = new Error('A scenario did not pass, or a gate was missed.');
    if (process.env.GITHUB_ACTIONS === 'true') formatAnnotations(gated).forEach(say);
    publish(gated, { folder: settings.output, say: anyRan || !shard ? say : () => {}, coverage: collectCoverage });
  }
}

/** To stderr, as Jest does, which leaves stdout to `--json`. */
function say(text: string): void {
  process.stderr.write(`${text}\n`);
}
