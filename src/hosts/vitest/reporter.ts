import { resolve, sep } from 'node:path';
import type { TestCase, TestModule, TestSuite, Vitest } from 'vitest/node' with { 'resolution-mode': 'import' };
import { hasGates, unjudgedGates } from '../../report/results/gates';
import { readSettings } from '../../run/settings';
import { announcedInvocation, type FileResult, type Invocation } from '../suite/host';
import { Round } from '../suite/reporting/round';
import { configArguments } from '../suite/rerun';
import { INVOCATION_KEY, type VitestInvocation } from './api';

const RERUN_MS = 100;

/** Tells the workers how Vitest was started, and has the suite's report made. */
export class Reporter {
  private round: Round | undefined;
  private isFiltered = true;
  /** By each file or folder that is an input, the test files that read it. Vitest watches only what is imported. */
  private readonly readers = new Map<string, Set<string>>();
  private readonly changed = new Set<string>();
  private rerun: NodeJS.Timeout | undefined;

  constructor(private readonly main: Vitest) {
    if (main.config.watch) main.vite.watcher.on('all', (_, file) => this.noteChange(resolve(file)));
  }

  async onTestRunStart(specifications?: readonly unknown[]): Promise<void> {
    const { root: rootDir, shard, coverage, testNamePattern, project, mergeReports } = this.main.config;
    // A command reads the journal itself, and leaves the last report as it is.
    if (announcedInvocation()?.task) return this.announce({ ...announcedInvocation(), rootDir });
    if (mergeReports) return failGatesOfMerge(rootDir);
    const hasCoverage = coverage?.enabled === true;
    this.round = new Round({ runner: 'Vitest', rootDir, shard, hasCoverage, isFiltered: () => this.isFiltered });
    this.announce(this.round.invocation);
    const all = await this.main.globTestSpecifications();
    const byPath = specifications ? specifications.length < all.length : false;
    this.isFiltered = byPath || testNamePattern !== undefined || Boolean(project?.length);
  }

  onTestRunEnd(modules: readonly TestModule[], uncaught: readonly { message?: string }[], reason: string): void {
    const { round, main } = this;
    if (!round) return;
    for (const module of modules) {
      const { name } = module.project;
      round.collector.addFileResult(resultOf(module), { id: name, ...(name && { displayName: { name } }) });
    }
    for (const error of main.config.dangerouslyIgnoreUnhandledErrors ? [] : uncaught)
      round.collector.addUncaught(error.message ?? '');
    round.finish(reason === 'interrupted' ? 'stopped before its tests had ended' : undefined);
    if (round.error) process.exitCode = 1;
    for (const [testPath, files] of main.config.watch ? round.collector.inputs : [])
      for (const file of files) {
        // Vite watches only its root, and a monorepo's migrations may lie outside that.
        if (!this.readers.has(file) && !file.startsWith(resolve(main.config.root) + sep)) main.vite.watcher.add(file);
        this.readers.set(file, new Set(this.readers.get(file)).add(testPath));
      }
  }

  private announce(invocation: Invocation): void {
    const given = configArguments({ config: { short: 'c' }, root: { short: 'r' } });
    const value: VitestInvocation = { ...invocation, pid: process.pid, configArguments: given };
    // Vitest's types know only the keys that a project has declared.
    this.main.provide(INVOCATION_KEY as never, value as never);
  }

  /** A migration tool writes several files at once, and they get one round. */
  private noteChange(file: string): void {
    const { main, changed } = this;
    const testPaths = [...this.readers].flatMap(([input, each]) =>
      (file + sep).startsWith(input + sep) ? [...each] : [],
    );
    if (testPaths.length === 0) return;
    for (const testPath of testPaths) changed.add(testPath);
    clearTimeout(this.rerun);
    this.rerun = setTimeout(() => {
      const specifications = [...changed].flatMap((each) => main.getModuleSpecifications(each));
      changed.clear();
      if (specifications.length > 0) void main.rerunTestSpecifications(specifications);
    }, RERUN_MS);
  }
}

/** Vitest's blobs hold no runs, and a shard leaves its gates to the merge. */
export function failGatesOfMerge(rootDir: string): void {
  const settings = readSettings(rootDir);
  if (!hasGates(settings)) return;
  const why =
    "since --merge-reports has no runs to judge. Merge the shards' output folders with: npx agent-scenarios merge";
  process.stderr.write(`${unjudgedGates(settings, why)}\n`);
  process.exitCode = 1;
}

const titlesOf = ({ parent, name }: TestCase | TestSuite): string[] =>
  parent.type === 'suite' ? [...titlesOf(parent), name] : [name];

function resultOf(module: TestModule): FileResult {
  const [error] = [module, ...module.children.allSuites()].flatMap((suite) => suite.errors());
  const testResults = [...module.children.allTests()].map((test) => {
    const { state, errors = [] } = test.result();
    const failureMessages = errors.map(({ stack, message = '' }) => (stack?.includes(message) ? stack : message));
    return { title: test.name, fullName: titlesOf(test).join(' '), status: state, failureMessages };
  });
  return { testFilePath: module.moduleId, testResults, testExecError: error };
}
