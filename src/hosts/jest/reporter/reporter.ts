import type { Config } from '@jest/types';
import { Round } from '../../suite/reporting/round';
import type { FileResult } from '../../suite/host';
import { count } from '../../../util/text/count';
import { announceInvocation, readInvocation } from '../invocation';
import { isFiltered } from './filters';
import { roundEnded, roundStarted, watchInput } from './watch-mode';

/** Prints the closing summary and writes the output folder. Verdicts do not depend on it. */
export default class AgentScenariosReporter {
  private round: Round | undefined;
  /** By test file, of those that have ended. */
  private readonly projects = new Map<string, Config.ProjectConfig>();

  constructor(
    private readonly config: Config.GlobalConfig,
    _options?: unknown,
    /** `startRun` starts a round in watch mode, unless one is running. */
    private readonly context: { startRun?(config: object): unknown } = {},
  ) {}

  onRunStart(): void {
    const { rootDir, shard, collectCoverage = false, watch, watchAll } = this.config;
    const { task, journal } = readInvocation();
    // A command reads the journal itself, and leaves the last report as it is.
    if (task) return announceInvocation({ rootDir, task, journal });
    if (watch || watchAll) roundStarted();
    const round = (this.round = new Round({
      runner: 'Jest',
      rootDir,
      shard: shard && { index: shard.shardIndex, count: shard.shardCount },
      hasCoverage: collectCoverage,
      isFiltered: () => isFiltered(this.config, process.argv.slice(2)),
      onEnd: () => {
        announceInvocation({ ...readInvocation(), journal: undefined });
        if (watch || watchAll) this.awaitEdits(round);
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

  private awaitEdits({ collector: { inputs }, invocation }: Round): void {
    for (const [testPath, project] of this.projects) {
      for (const file of inputs.get(testPath) ?? []) watchInput(file, testPath, project);
    }
    // As in Jest's own rounds, an order to update snapshots holds for one only.
    const next = { ...this.config, ...(this.config.updateSnapshot === 'all' && { updateSnapshot: 'none' }) };
    // --watch runs only the tests that import what has changed. A round that was started here has paths in its config.
    const only = (nonFlagArgs: string[]) =>
      (next.onlyChanged || next.runTestsByPath) && { onlyChanged: false, runTestsByPath: true, nonFlagArgs };
    roundEnded(invocation.reportFolder, inputs.keys(), (readers) =>
      this.context.startRun?.({ ...next, ...only(readers) }),
    );
  }

  getLastError(): Error | undefined {
    return this.round?.error;
  }
}
