import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative, sep } from 'node:path';
import { pruneFailedRuns } from '../model/recording/failed-runs';
import { AUDIT_VARIABLE } from '../audit/entry-files';
import { publish } from '../report/publish';
import { formatScenarioLine } from '../report/summary-text';
import { applyGates } from '../results/gates';
import { isGreen } from '../results/summarize';
import { DEFAULT_OUTPUT, readSettings, type Settings } from '../runner/settings';
import { messageOf } from '../text/message-of';
import { Collector, type FileResult, type Project } from './collector';
import { announceInvocation } from './invocation';
import { JOURNAL_VARIABLE } from './journal';
import { JournalReader } from './journal-reader';

const PROGRESS_INTERVAL_MS = 1000;

/** The part of Jest's global config that is used here. */
interface GlobalConfig {
  rootDir: string;
  collectCoverage?: boolean;
  shard?: { shardIndex: number; shardCount: number };
  nonFlagArgs?: string[];
  testNamePattern?: string;
  onlyChanged?: boolean;
}

interface Session {
  reader: JournalReader;
  collector: Collector;
  progress: NodeJS.Timeout | undefined;
}

/** Prints the closing summary and writes the output folder. Verdicts do not depend on it. */
export default class AgentScenariosReporter {
  private session: Session | undefined;
  private error: Error | undefined;

  constructor(private readonly config: GlobalConfig) {}

  onRunStart(): void {
    const reader = new JournalReader(mkdtempSync(join(tmpdir(), 'agent-scenarios-')));
    const collector = new Collector(this.config.rootDir);
    process.env[JOURNAL_VARIABLE] = reader.folder;
    announceInvocation(this.config.rootDir, this.usableSettings()?.output);
    let finished = 0;
    // Whole lines, because Jest's own reporter redraws whatever is on the last one.
    const showProgress = () => {
      for (const line of reader.readNew()) {
        const scenario = collector.add(line);
        if (scenario) say(`[${++finished} done] ${formatScenarioLine(scenario)}`);
      }
    };
    const progress = process.stderr.isTTY ? setInterval(showProgress, PROGRESS_INTERVAL_MS).unref() : undefined;
    this.session = { reader, collector, progress };
    this.error = undefined;
  }

  onTestResult(test: { context: { config: Project } }, result: FileResult): void {
    this.session?.collector.addFileResult(result, test.context.config);
  }

  onRunComplete(): void {
    if (!this.session) return;
    const { reader, collector, progress } = this.session;
    clearInterval(progress);
    try {
      for (const line of reader.readNew()) collector.add(line);
      if (collector.troubleAfterTests) this.error = new Error('A tool was called after its test file had ended.');
      if (!process.env[AUDIT_VARIABLE]) this.report(collector);
    } catch (error) {
      // Jest exits with 1 for a reporter's error, but does not print it.
      this.error = new Error(`agent-scenarios could not write its report: ${messageOf(error)}`);
      say(this.error.message);
    } finally {
      rmSync(reader.folder, { recursive: true, force: true });
      delete process.env[JOURNAL_VARIABLE];
    }
  }

  getLastError(): Error | undefined {
    return this.error;
  }

  private settings(): Settings & { output: string } {
    return { output: join(this.config.rootDir, DEFAULT_OUTPUT), ...readSettings(this.config.rootDir) };
  }

  /** A bad setting is reported by the first scenario, and is no reason to fail a run that has none. */
  private usableSettings(): (Settings & { output: string }) | undefined {
    try {
      return this.settings();
    } catch {
      return undefined;
    }
  }

  private report(collector: Collector): void {
    const { rootDir, shard, collectCoverage = false, nonFlagArgs = [], testNamePattern, onlyChanged } = this.config;
    const workspace = process.env.GITHUB_WORKSPACE;
    const { results, anyRan } = collector.finish({
      shard: shard && { index: shard.shardIndex, count: shard.shardCount },
      root: workspace ? relative(workspace, rootDir).replaceAll(sep, '/') : undefined,
    });
    const isWholeSuite = nonFlagArgs.length === 0 && !testNamePattern && !onlyChanged;
    // `merge` must hear from a shard that had no scenario, and a suite that has lost all of its own must not pass.
    if (!anyRan && !shard && !(isWholeSuite && this.usableSettings()?.minScenarios)) return;

    const settings = this.settings();
    if (!settings.replay) pruneFailedRuns(settings.output);
    const judged = shard ? results : applyGates(results, settings);
    if (!isGreen(judged)) this.error = new Error('A scenario did not pass, or a gate was missed.');
    publish(judged, { folder: settings.output, say: anyRan || !shard ? say : () => {}, coverage: collectCoverage });
  }
}

/** To stderr, as Jest does, which leaves stdout to `--json`. */
function say(text: string): void {
  process.stderr.write(`${text}\n`);
}
