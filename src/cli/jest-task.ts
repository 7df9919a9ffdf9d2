import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { builtFile } from '../hosts/jest/built-files';
import { ESM_FLAG, esmVariables } from '../hosts/jest/esm-mode';
import { invocationVariable } from '../hosts/jest/invocation';
import type { Task } from '../suite/host';
import type { JournalLine } from '../suite/journal';
import { LineReader } from '../json/line-reader';
import { messageOf } from '../text/message-of';
import { UsageError } from '../text/usage-error';
import { say } from './say';

const PROGRESS_INTERVAL_MS = 500;
const CLEAR_LINE = '\r\u001b[K';

/** Node's errors name the flag, as ours do. The other is Jest's, where it has the flag and no more. */
const NEEDS_ESM_MODE = [ESM_FLAG, 'Must use import to load ES Module'];

const OVERRIDES = [
  `--testRunner=${builtFile('scenarios-only')}`,
  // The project's own reporters would replace their files with a run in which everything passed.
  '--reporters=default',
  `--reporters=${builtFile('reporter')}`,
  '--coverage=false',
  '--watch=false',
  '--watchAll=false',
];

type Progress = (lines: readonly JournalLine[]) => string;

export const AS_THE_SUITE = 'Give it the arguments, and any NODE_OPTIONS, that you run the suite with.';

/** The user's Jest, with each scenario doing a command's task in place of its test. */
export class JestTask {
  readonly folder: string;
  private readonly reader: LineReader<JournalLine>;
  private readonly jestArguments: string[];
  private jest: ChildProcess | undefined;
  inEsmMode = false;

  constructor(
    private readonly task: Task,
    given: readonly string[],
  ) {
    this.jestArguments = given.filter((word) => word !== '--');
    checkNamePattern(this.jestArguments);
    this.folder = mkdtempSync(join(tmpdir(), `agent-scenarios-${task}-`));
    this.reader = new LineReader(this.folder);
  }

  /** In `replay`, clients made at module level load without a key. Jest's output is shown only if it fails. */
  async run(mode: 'replay' | 'live', progress: Progress): Promise<{ lines: JournalLine[]; hasFailed: boolean }> {
    const { lines, hasFailed, output } = await this.start(mode, progress);
    // A replay has cost nothing, so it can begin again.
    if (
      hasFailed &&
      mode === 'replay' &&
      !this.inEsmMode &&
      !this.jest?.killed &&
      NEEDS_ESM_MODE.some((words) => output.includes(words))
    ) {
      this.inEsmMode = true;
      return this.run(mode, progress);
    }
    if (hasFailed && !this.jest?.killed) say(output.trimEnd(), process.stderr);
    return { lines, hasFailed };
  }

  private async start(mode: 'replay' | 'live', progress: Progress) {
    const { task, jestArguments, folder } = this;
    const env = {
      ...process.env,
      ...(this.inEsmMode && esmVariables()),
      ...invocationVariable({ rootDir: process.cwd(), jestArguments, journal: folder, task }),
      AGENT_SCENARIOS_MODE: mode,
      AGENT_SCENARIOS_REPLAY: '',
    };
    const command = [...process.execArgv, require.resolve('jest/bin/jest'), ...jestArguments, ...OVERRIDES];
    const jest = (this.jest = spawn(process.execPath, command, { env, stdio: ['ignore', 'pipe', 'pipe'] }));
    const lines: JournalLine[] = [];
    const catchUp = () => {
      for (const line of this.reader.readNew()) lines.push(line);
      return lines;
    };
    const show = () => process.stderr.write(CLEAR_LINE + progress(catchUp()));
    const timer = process.stderr.isTTY ? setInterval(show, PROGRESS_INTERVAL_MS) : undefined;
    const [stdout, stderr] = await Promise.all([text(jest.stdout), text(jest.stderr), once(jest, 'close')]);
    clearInterval(timer);
    if (timer) process.stderr.write(CLEAR_LINE);
    const hasFailed = catchUp().some(({ type }) => type === 'problem') || jest.exitCode !== 0;
    return { lines, hasFailed, output: stdout + stderr };
  }

  stop(): void {
    this.jest?.kill();
  }

  close(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** Jest would take a bad one for a failure of each test file. */
function checkNamePattern(words: readonly string[]): void {
  const at = words.findIndex((word) => /^(-t|--testNamePattern|--test-name-pattern)(=|$)/.test(word));
  try {
    if (at !== -1) new RegExp(/=(.*)/s.exec(words[at] ?? '')?.[1] ?? words[at + 1] ?? '');
  } catch (error) {
    throw new UsageError(`-t takes a regular expression. ${messageOf(error)}`);
  }
}
