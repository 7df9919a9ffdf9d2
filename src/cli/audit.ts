import type { Command } from 'commander';
import { formatAudit } from '../commands/audit/audit-text';
import { verdictOf } from '../commands/audit/record';
import type { JournalLine } from '../hosts/suite/journal';
import { count } from '../util/text/count';
import { UsageError } from '../util/text/usage-error';
import { RunnerTask } from './runner-task';
import { say } from './say';

export function addAudit(program: Command): void {
  program
    .command('audit')
    .description('try each scenario on an idle agent and on mutants of a passing run, with no model request')
    .argument('[runner arguments...]', "those that you run the suite with, such as Jest's --preset agent-scenarios")
    .allowUnknownOption()
    .passThroughOptions()
    .action(audit);
}

/** As declared, although concurrent scenarios end in any order. */
const entriesIn = (lines: readonly JournalLine[]) =>
  lines
    .filter((line) => line.type === 'audit')
    .sort((one, other) => one.index - other.index)
    .map(({ entry }) => entry);

async function audit(args: string[]): Promise<void> {
  const task = new RunnerTask('audit', args);
  const { lines, hasFailed } = await task
    .run('replay', (soFar) => `Auditing: ${count(entriesIn(soFar).length, 'scenario')} done`)
    .finally(() => task.close());
  const entries = entriesIn(lines).sort((one, other) => (one.file < other.file ? -1 : Number(one.file > other.file)));
  const skipped = lines.filter(({ type }) => type === 'declare').length - entries.length;
  const verdicts = entries.map(verdictOf);
  if (entries.length > 0) say(formatAudit(entries, skipped));

  if (hasFailed) throw new UsageError(task.failure('audit'));
  if (entries.length === 0) throw new UsageError(`${task.runner} ran no scenario, so nothing was audited.`);
  if (verdicts.includes('weak')) process.exitCode = 1;
  else if (!verdicts.includes('strong'))
    throw new UsageError('No scenario could be audited in full. Each has its reason above.');
}
