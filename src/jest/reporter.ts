import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { writeAtomically } from '../json/json-file';
import { pruneFailedRuns } from '../model/recording/failed-runs';
import { formatScenarioLine, formatSummary } from '../report/summary-text';
import type { Results } from '../results/record';
import { DEFAULT_OUTPUT, readSettings } from '../runner/settings';
import { messageOf } from '../text/message-of';
import { Collector, type FileResult, type Project } from './collector';
import { announceInvocation } from './invocation';
import { JOURNAL_VARIABLE } from './journal';
import { JournalReader } from './journal-reader';

const PROGRESS_INTERVAL_MS = 1000;

interface Session {
  reader: JournalReader;
  collector: Collector;
  progress: NodeJS.Timeout | undefined;
}

/** Prints the closing summary and writes the output folder. Verdicts do not depend on it. */
export default class AgentScenariosReporter {
  private session: Session | undefined;
  private error: Error | undefined;

  constructor(private readonly config: { rootDir: string }) {}

  onRunStart(): void {
    const reader = new JournalReader(mkdtempSync(join(tmpdir(), 'agent-scenarios-')));
    const collector = new Collector(this.config.rootDir);
    process.env[JOURNAL_VARIABLE] = reader.folder;
    announceInvocation(this.config.rootDir);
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
      const results = collector.finish();
      if (results) this.report(results);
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

  private report(results: Results): void {
    say(`\n${formatSummary(results)}`);
    const { output = join(this.config.rootDir, DEFAULT_OUTPUT), replay } = readSettings(this.config.rootDir);
    if (!replay) pruneFailedRuns(output);
    const file = join(output, 'results.json');
    writeAtomically(file, `${JSON.stringify(results)}\n`);
    say(`\nResults: ${relative(process.cwd(), file)}\n`);
    if (results.summary.passed < results.summary.scenarios) this.error = new Error('Not every scenario passed.');
  }
}

/** To stderr, as Jest does, which leaves stdout to `--json`. */
function say(text: string): void {
  process.stderr.write(`${text}\n`);
}
