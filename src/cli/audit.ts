import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Command } from 'commander';
import { formatAudit } from '../audit/audit-text';
import { AUDIT_VARIABLE, readEntries } from '../audit/entry-files';
import { verdictOf } from '../audit/record';
import { UsageError } from '../text/usage-error';

export function addAudit(program: Command): void {
  program
    .command('audit')
    .description('try each scenario on an idle agent and on mutants of a passing run, with no model request')
    .argument('[jest arguments...]', 'those that you run the suite with, such as --preset agent-scenarios')
    .allowUnknownOption()
    .passThroughOptions()
    .action(audit);
}

function audit(jestArguments: string[]): void {
  const folder = mkdtempSync(join(tmpdir(), 'agent-scenarios-audit-'));
  try {
    // As a replay, so that clients made at module level load without a key.
    const env = {
      ...process.env,
      [AUDIT_VARIABLE]: folder,
      AGENT_SCENARIOS_MODE: 'replay',
      AGENT_SCENARIOS_REPLAY: '',
    };
    const command = [require.resolve('jest/bin/jest'), ...jestArguments, '--coverage=false', '--watchAll=false'];
    // Held back, since Jest would call every scenario passed.
    const jest = spawnSync(process.execPath, command, {
      env,
      encoding: 'utf8',
      maxBuffer: Infinity,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const entries = readEntries(folder);
    const verdicts = entries.map(verdictOf);
    if (jest.status !== 0) process.stderr.write(jest.stdout + jest.stderr);
    if (entries.length > 0) process.stdout.write(`${formatAudit(entries)}\n`);

    if (jest.status !== 0)
      throw new UsageError(
        'Jest failed, so the audit is incomplete. Give it the arguments that you run the suite with.',
      );
    if (entries.length === 0) throw new UsageError('Jest ran no scenario, so nothing was audited.');
    if (verdicts.includes('weak')) process.exitCode = 1;
    else if (!verdicts.includes('strong')) throw new UsageError('No scenario could be audited. Run the suite first.');
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
