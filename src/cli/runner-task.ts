import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { ownKeeper } from '../edge/app/own-keeper';
import { builtFile } from '../hosts/jest/built-files';
import { ESM_FLAG, esmVariables } from '../hosts/jest/esm-mode';
import { invocationVariable } from '../hosts/jest/invocation';
import type { Task } from '../hosts/suite/host';
import type { JournalLine } from '../hosts/suite/journal';
import { LineReader } from '../util/json/line-reader';
import { messageOf } from '../util/text/message-of';
import { UsageError } from '../util/text/usage-error';
import { findRunner, vitestProgram, type Runner } from './find-runner';
import { say } from './say';

const PROGRESS_INTERVAL_MS = 500;
const EVENT_INTERVAL_MS = 50;
const CLEAR_LINE = '\r\u001b[K';

/** Node's errors name the flag, as ours do. The other is Jest's, where it has the flag and no more. */
const NEEDS_ESM_MODE = [ESM_FLAG, 'Must use import to load ES Module'];

const VITEST_OVERRIDES = [
  '--reporter=default',
  '--coverage.enabled=false',
  '--watch=false',
  // A worker that dies is an unhandled error, and may have held scenarios.
  '--dangerouslyIgnoreUnhandledErrors=false',
];
const JEST_OVERRIDES = [
  `--testRunner=${builtFile('scenarios-only')}`,
  // The project's own reporters would replace their files with a run in which everything passed.
  '--reporters=default',
  `--reporters=${builtFile('reporter')}`,
  `--testResultsProcessor=${builtFile('mark-success')}`,
  '--coverage=false',
  '--watch=false',
  '--watchAll=false',
  // A request that is never answered would keep Jest from ending, with its output unseen.
  '--forceExit',
];

/** The user's test runner, with each scenario doing a command's task in place of its test. */
export class RunnerTask {
  readonly runner: Runner;
  readonly folder: string;
  private readonly reader: LineReader<JournalLine>;
  private readonly args: string[];
  private readonly stopApps: () => void;
  private child: ChildProcess | undefined;
  inEsmMode = false;

  constructor(
    private readonly task: Task,
    given: readonly string[],
    /** The one test file to run. */
    private readonly file?: string,
  ) {
    this.args = given.filter((word) => word !== '--');
    checkNamePattern(this.args);
    this.runner = findRunner(this.args);
    this.folder = mkdtempSync(join(tmpdir(), `agent-scenarios-${task}-`));
    this.reader = new LineReader(this.folder);
    this.stopApps = ownKeeper(this.folder);
  }

  /** In `replay`, clients made at module level load without a key. The runner's output is shown only if it fails. */
  async run(
    mode: 'replay' | 'live',
    activity: string,
    onEvent?: (event: unknown) => void,
  ): Promise<{ lines: JournalLine[]; hasFailed: boolean }> {
    const { lines, hasFailed, output } = await this.start(mode, activity, onEvent);
    if (!hasFailed || this.child?.killed) return { lines, hasFailed };
    // A replay has cost nothing, so it can begin again.
    const mayRetry = mode === 'replay' && this.runner === 'Jest' && !this.inEsmMode;
    if (mayRetry && NEEDS_ESM_MODE.some((words) => output.includes(words))) {
      this.inEsmMode = true;
      return this.run(mode, activity);
    }
    say(output.trimEnd(), process.stderr);
    return { lines, hasFailed };
  }

  private async start(mode: 'replay' | 'live', activity: string, onEvent?: (event: unknown) => void) {
    const { task, args, folder, file } = this;
    const mark = join(folder, 'succeeded');
    rmSync(mark, { force: true });
    const env = {
      ...process.env,
      ...(this.inEsmMode && esmVariables()),
      ...invocationVariable({ rootDir: process.cwd(), jestArguments: args, journal: folder, task }),
      AGENT_SCENARIOS_MODE: mode,
      AGENT_SCENARIOS_REPLAY: '',
    };
    const own =
      this.runner === 'Jest'
        ? [require.resolve('jest/bin/jest'), ...(file ? [file, '--runTestsByPath'] : []), ...args, ...JEST_OVERRIDES]
        : [
            vitestProgram(),
            'run',
            ...(file ? [file] : []),
            ...args.slice(Number(args[0] === 'run')),
            ...VITEST_OVERRIDES,
          ];
    const command = [...process.execArgv, ...own];
    const child = (this.child = spawn(process.execPath, command, { env, stdio: ['ignore', 'pipe', 'pipe'] }));
    const lines: JournalLine[] = [];
    const catchUp = () => {
      for (const line of this.reader.readNew()) {
        lines.push(line);
        if (line.type === 'command' && line.stage === 'sent') onEvent?.(line.event);
      }
      return lines;
    };
    const done = () => catchUp().filter((line) => line.type === 'command' && /planned|sent/.test(line.stage)).length;
    const show = () => process.stderr.write(`${CLEAR_LINE}${activity}: ${done()} done`);
    const showsProgress = process.stderr.isTTY && !onEvent;
    const timer = showsProgress
      ? setInterval(show, PROGRESS_INTERVAL_MS)
      : onEvent && setInterval(catchUp, EVENT_INTERVAL_MS);
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    clearInterval(timer);
    if (showsProgress) process.stderr.write(CLEAR_LINE);
    const hasSucceeded = child.exitCode === 0 && (this.runner === 'Vitest' || existsSync(mark));
    const hasFailed = catchUp().some(({ type }) => type === 'problem') || !hasSucceeded;
    return { lines, hasFailed, output: stdout + stderr };
  }

  /** Stops the runner only. The command goes on, so that what has been paid for is still reported. */
  stopOnSignal(problems: string[]): void {
    for (const signal of ['SIGINT', 'SIGTERM'] as const)
      process.once(signal, () => {
        problems.push(`It was interrupted by ${signal}.`);
        this.child?.kill();
      });
  }

  close(): void {
    this.stopApps();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** A runner would take a bad pattern for a failure of each test file. */
function checkNamePattern(words: readonly string[]): void {
  const at = words.findIndex((word) => /^(-t|--testNamePattern|--test-name-pattern)(=|$)/.test(word));
  try {
    if (at !== -1) new RegExp(/=(.*)/s.exec(words[at] ?? '')?.[1] ?? words[at + 1] ?? '');
  } catch (error) {
    throw new UsageError(`-t takes a regular expression. ${messageOf(error)}`);
  }
}
