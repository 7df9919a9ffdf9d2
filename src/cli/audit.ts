import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import { formatAudit } from '../audit/audit-text';
import { verdictOf, type AuditEntry } from '../audit/record';
import { invocationVariable } from '../jest/invocation';
import type { JournalLine } from '../jest/journal';
import { builtFile } from '../jest/built-files';
import { LineReader } from '../json/line-reader';
import { count } from '../text/count';
import { messageOf } from '../text/message-of';
import { UsageError } from '../text/usage-error';

const PROGRESS_INTERVAL_MS = 500;
const CLEAR_LINE = '\r\u001b[K';

const OVERRIDES = [
  `--testRunner=${builtFile('audit-runner')}`,
  // The project's own reporters would replace their files with a run in which everything passed.
  '--reporters=default',
  `--reporters=${builtFile('reporter')}`,
  '--coverage=false',
  '--watch=false',
  '--watchAll=false',
];

export function addAudit(program: Command): void {
  program
    .command('audit')
    .description('try each scenario on an idle agent and on mutants of a passing run, with no model request')
    .argument('[jest arguments...]', 'those that you run the suite with, such as --preset agent-scenarios')
    .allowUnknownOption()
    .passThroughOptions()
    .action(audit);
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

/** Its output is held back, since Jest would call every scenario passed. */
async function runJest(jestArguments: string[], journal: string): Promise<{ status: number | null; output: string }> {
  // As a replay, so that clients made at module level load without a key.
  const env = {
    ...process.env,
    ...invocationVariable({ rootDir: process.cwd(), jestArguments, journal, audit: true }),
    AGENT_SCENARIOS_MODE: 'replay',
    AGENT_SCENARIOS_REPLAY: '',
  };
  const command = [require.resolve('jest/bin/jest'), ...jestArguments, ...OVERRIDES];
  const jest = spawn(process.execPath, command, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  const [stdout, stderr] = await Promise.all([text(jest.stdout), text(jest.stderr), once(jest, 'close')]);
  return { status: jest.exitCode, output: stdout + stderr };
}

function withProgress<T>(countDone: () => number, work: Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return work;
  const show = () => process.stderr.write(`${CLEAR_LINE}Auditing: ${count(countDone(), 'scenario')} done`);
  const timer = setInterval(show, PROGRESS_INTERVAL_MS);
  return work.finally(() => {
    clearInterval(timer);
    process.stderr.write(CLEAR_LINE);
  });
}

async function audit(given: string[]): Promise<void> {
  const jestArguments = given.filter((word) => word !== '--');
  checkNamePattern(jestArguments);
  const folder = mkdtempSync(join(tmpdir(), 'agent-scenarios-audit-'));
  try {
    const reader = new LineReader<JournalLine>(folder);
    const lines: JournalLine[] = [];
    const readEntries = (): AuditEntry[] => {
      for (const line of reader.readNew()) lines.push(line);
      return lines.flatMap((line) => (line.type === 'audit' ? line.entry : []));
    };
    const jest = await withProgress(() => readEntries().length, runJest(jestArguments, folder));
    const entries = readEntries().sort((one, other) => (one.file < other.file ? -1 : Number(one.file > other.file)));
    const skipped = lines.filter(({ type }) => type === 'declare').length - entries.length;
    const hasFailed = jest.status !== 0 || lines.some(({ type }) => type === 'problem');
    const verdicts = entries.map(verdictOf);
    if (hasFailed) process.stderr.write(jest.output);
    if (entries.length > 0) process.stdout.write(`${formatAudit(entries, skipped)}\n`);

    if (hasFailed)
      throw new UsageError(
        'Jest failed, so the audit is incomplete. Give it the arguments that you run the suite with.',
      );
    if (entries.length === 0) throw new UsageError('Jest ran no scenario, so nothing was audited.');
    if (verdicts.includes('weak')) process.exitCode = 1;
    else if (!verdicts.includes('strong'))
      throw new UsageError('No scenario could be audited in full. Each has its reason above.');
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
