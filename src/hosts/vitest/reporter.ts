import { parseArgs } from 'node:util';
import { hasGates } from '../../report/results/gates';
import { readSettings } from '../../run/settings';
import { announcedInvocation, type Invocation } from '../suite/host';
import { Round } from '../suite/reporting/round';
import type { FileResult } from '../suite/reporting/runner-failures';
import { testsIn, suitesAbove, type File, type Suite } from './api';
import { INVOCATION_KEY, type VitestInvocation } from './invocation';

export interface Project {
  name: string;
  config: { runner?: string; browser?: { enabled?: boolean } };
  vitest: Main;
}

/** The part of Vitest's main process that is used here. */
export interface Main {
  config: {
    root: string;
    watch?: boolean;
    shard?: { index: number; count: number };
    coverage?: { enabled?: boolean };
    reporters: unknown[];
    testNamePattern?: RegExp;
    project?: string[];
    mergeReports?: string;
    dangerouslyIgnoreUnhandledErrors?: boolean;
  };
  projects: Project[];
  reporters?: unknown[];
  vite: { watcher: { on(event: 'change', listener: (file: string) => void): void; add(file: string): void } };
  provide(key: string, value: unknown): void;
  getRootProject(): Project;
  globTestSpecifications(): Promise<unknown[]>;
  getModuleSpecifications(file: string): unknown[];
  rerunTestSpecifications(specifications: unknown[]): Promise<unknown>;
}

type Failure = { message?: string; stack?: string };

/** Tells the workers how Vitest was started, and has the suite's report made. */
export class Reporter {
  private round: Round | undefined;
  private isFiltered = true;
  /** By each file of cases, the test files that read it. Vitest watches only what is imported. */
  private readonly readers = new Map<string, Set<string>>();

  constructor(private readonly main: Main) {
    if (main.config.watch) main.vite.watcher.on('change', (file) => this.rerunFor(file));
  }

  async onTestRunStart(specifications?: readonly unknown[]): Promise<void> {
    const { root: rootDir, shard, coverage, testNamePattern, project, mergeReports } = this.main.config;
    // A command reads the journal itself, and leaves the last report as it is.
    if (announcedInvocation()?.task) return this.announce({ ...announcedInvocation(), rootDir });
    if (mergeReports) return warnOfGates(rootDir);
    const hasCoverage = coverage?.enabled === true;
    this.round = new Round({ runner: 'Vitest', rootDir, shard, hasCoverage, isFiltered: () => this.isFiltered });
    this.announce(this.round.invocation);
    const all = await this.main.globTestSpecifications();
    const byPath = specifications ? specifications.length < all.length : false;
    this.isFiltered = byPath || testNamePattern !== undefined || Boolean(project?.length);
  }

  onTestRunEnd(modules: readonly { task: File; project: Project }[], uncaught: readonly Failure[], reason: string) {
    const { round, main } = this;
    if (!round) return;
    for (const { task, project } of modules)
      round.collector.addFileResult(resultOf(task), {
        id: project.name,
        ...(project.name && { displayName: project }),
      });
    for (const error of main.config.dangerouslyIgnoreUnhandledErrors ? [] : uncaught)
      round.collector.addUncaught(error.message ?? '');
    round.finish(reason === 'interrupted' ? 'stopped before its tests had ended' : undefined);
    if (round.error) process.exitCode = 1;
    for (const [testPath, files] of main.config.watch ? round.collector.caseFiles : [])
      for (const file of files) this.readers.set(file, new Set(this.readers.get(file)).add(testPath));
  }

  private announce(invocation: Invocation): void {
    const options = { config: { type: 'string', short: 'c' }, root: { type: 'string', short: 'r' } } as const;
    const { values } = parseArgs({ args: process.argv.slice(2), options, strict: false });
    const configArguments = Object.keys(options).flatMap((name) =>
      typeof values[name] === 'string' ? [`--${name}`, values[name]] : [],
    );
    this.main.provide(INVOCATION_KEY, { ...invocation, pid: process.pid, configArguments } satisfies VitestInvocation);
  }

  private rerunFor(file: string): void {
    const specifications = [...(this.readers.get(file) ?? [])].flatMap((each) =>
      this.main.getModuleSpecifications(each),
    );
    if (specifications.length > 0) void this.main.rerunTestSpecifications(specifications);
  }
}

/** Vitest's blobs hold no runs, and a shard leaves its gates to the merge. */
function warnOfGates(rootDir: string): void {
  if (!hasGates(readSettings(rootDir))) return;
  process.stderr.write(
    "--merge-reports cannot apply the gates of agent-scenarios. Merge the shards' output folders with: npx agent-scenarios merge\n",
  );
}

const errorsOf = ({ result }: Pick<Suite, 'result'>) => (result?.errors ?? []) as Failure[];
const suitesIn = (suite: Suite): Suite[] => [
  suite,
  ...suite.tasks.flatMap((task) => (task.type === 'suite' ? suitesIn(task) : [])),
];

function resultOf(file: File): FileResult {
  const [error] = suitesIn(file).flatMap(errorsOf);
  const testResults = testsIn(file).map((test) => ({
    title: test.name,
    fullName: [...suitesAbove(test), test].map(({ name }) => name).join(' '),
    status: { pass: 'passed', fail: 'failed' }[test.result?.state ?? ''] ?? 'pending',
    failureMessages: errorsOf(test).map(({ stack, message = '' }) => (stack?.includes(message) ? stack : message)),
  }));
  return { testFilePath: file.filepath, testResults, ...(error && { testExecError: { message: '', ...error } }) };
}
