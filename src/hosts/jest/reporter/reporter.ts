import type { Config } from '@jest/types';
import { Round } from '../../suite/reporting/round';
import type { FileResult } from '../../suite/host';
import { count } from '../../../util/text/count';
import { announceInvocation, readInvocation } from '../invocation';
import { isFiltered } from './filters';
import { watchMode } from './watch-mode';

interface ReporterContext {
  /** Starts a round in watch mode, unless one is running. */
  startRun?(config: object): unknown;
}

/** Prints the closing summary and writes the output folder. Verdicts do not depend on it. */
export default class AgentScenariosReporter {
  private round: Round | undefined;
  /** By test file, of those that have ended. */
  private readonly projects = new Map<string, Config.ProjectConfig>();

  constructor(
    private readonly config: Config.GlobalConfig,
    _options?: unknown,
    private readonly context: ReporterContext = {},
  ) {}

  onRunStart(): void {
    const { rootDir, shard, collectCoverage = false } = this.config;
    const { task, journal } = readInvocation();
    // A command reads the journal itself, and leaves the last report as it is.
    if (task) return announceInvocation({ rootDir, task, journal });
    if (this.isWatching()) watchMode().roundStarted();
    const round = (this.round = new Round({
      runner: 'Jest',
      rootDir,
      shard: shard && { index: shard.shardIndex, count: shard.shardCount },
      hasCoverage: collectCoverage,
      isFiltered: () => isFiltered(this.config, process.argv.slice(2)),
      onEnd: () => {
        announceInvocation({ ...readInvocation(), journal: undefined });
        if (this.isWatching()) this.awaitEdits(round);
      },
    }));
    announceInvocation(round.invocation);
  }

  onTestResult(test: { context: { config: Config.ProjectConfig } }, result: FileResult): void {
    this.projects.set(result.testFilePath, test.context.config);
    this.round?.collector.addFileResult(result, test.context.config);
  }

  onRunComplete(_contexts: unknown, { numTotalTestSuites }: { numTotalTestSuites: number }): void {
    const left = numTotalTestSuites - (this.round?.collector.finishedFiles ?? 0);
    this.round?.finish(left > 0 ? `stopped with ${count(left, 'test file')} not run` : undefined);
  }

  private isWatching(): boolean {
    return Boolean(this.config.watch || this.config.watchAll);
  }

  private awaitEdits({ collector: { caseFiles }, invocation }: Round): void {
    for (const [testPath, project] of this.projects) {
      for (const file of caseFiles.get(testPath) ?? []) watchMode().addCaseFile(file, project);
    }
    // As in Jest's own rounds, an order to update snapshots holds for one only.
    const next = { ...this.config, ...(this.config.updateSnapshot === 'all' && { updateSnapshot: 'none' }) };
    watchMode().roundEnded(invocation.reportFolder, caseFiles.keys(), () => this.context.startRun?.(next));
  }

  getLastError(): Error | undefined {
    return this.round?.error;
  }
}
