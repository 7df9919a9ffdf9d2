import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import { formatAudit } from '../audit/audit-text';
import { AUDIT_MARK, AUDIT_VARIABLE, type AuditOrder } from '../audit/entry-files';
import { EntryReader } from '../audit/entry-reader';
import { verdictOf } from '../audit/record';
import { count } from '../text/count';
import { messageOf } from '../text/message-of';
import { UsageError } from '../text/usage-error';

const PROGRESS_INTERVAL_MS = 500;
const CLEAR_LINE = '\r\u001b[K';

const OVERRIDES = [
  // Plain tests are no part of an audit, and may ask a model.
  `--testNamePattern=${AUDIT_MARK}$`,
  // The project's own reporters would replace their files with a run in which everything passed.
  '--reporters=default',
  `--reporters=${join(__dirname, '../jest/reporter.js')}`,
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

/** Jest takes one `-t`, which the audit needs for itself. The scenarios apply the user's. */
function splitOffPattern(given: readonly string[]): { jestArguments: string[]; namePattern: string | undefined } {
  const jestArguments = given.filter((word) => word !== '--');
  const at = jestArguments.findIndex((word) => /^(-t|--testNamePattern|--test-name-pattern)(=|$)/.test(word));
  if (at === -1) return { jestArguments, namePattern: undefined };
  const [flag = '', next] = jestArguments.splice(at, jestArguments[at]?.includes('=') ? 1 : 2);
  const namePattern = next ?? flag.replace(/^[^=]*=?/, '');
  try {
    new RegExp(namePattern);
  } catch (error) {
    throw new UsageError(`-t takes a regular expression. ${messageOf(error)}`);
  }
  return { jestArguments, namePattern };
}

/** Its output is held back, since Jest would call every scenario passed. */
async function runJest(jestArguments: string[], order: AuditOrder): Promise<{ status: number | null; output: string }> {
  // As a replay, so that clients made at module level load without a key.
  const env = {
    ...process.env,
    [AUDIT_VARIABLE]: JSON.stringify(order),
    AGENT_SCENARIOS_MODE: 'replay',
    AGENT_SCENARIOS_REPLAY: '',
  };
  const command = [require.resolve('jest/bin/jest'), ...jestArguments, ...OVERRIDES];
  const jest = spawn(process.execPath, command, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  const [stdout, stderr] = await Promise.all([text(jest.stdout), text(jest.stderr), once(jest, 'close')]);
  return { status: jest.exitCode, output: stdout + stderr };
}

function withProgress<T>(reader: EntryReader, work: Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return work;
  const show = () => process.stderr.write(`${CLEAR_LINE}Auditing: ${count(reader.countDone(), 'scenario')} done`);
  const timer = setInterval(show, PROGRESS_INTERVAL_MS);
  return work.finally(() => {
    clearInterval(timer);
    process.stderr.write(CLEAR_LINE);
  });
}

async function audit(given: string[]): Promise<void> {
  const { jestArguments, namePattern } = splitOffPattern(given);
  const folder = mkdtempSync(join(tmpdir(), 'agent-scenarios-audit-'));
  try {
    const reader = new EntryReader(folder);
    const jest = await withProgress(reader, runJest(jestArguments, { folder, namePattern }));
    const { entries, skipped } = reader.readAll();
    const verdicts = entries.map(verdictOf);
    if (jest.status !== 0) process.stderr.write(jest.output);
    if (entries.length > 0) process.stdout.write(`${formatAudit(entries, skipped)}\n`);

    if (jest.status !== 0)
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
