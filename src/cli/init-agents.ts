import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { findUp } from '../util/find-up';
import { orElse } from '../util/or-else';
import { shellWord } from '../util/text/shell';
import { shown, step } from './init-runner';

const PAGE = 'agent-scenarios/docs/writing.md';

/** Lines that tell a coding agent how to write scenarios, unless the nearest AGENTS.md points to the manual already. */
export function agentsAdvice(root: string, runnerArguments: readonly string[]): string[] {
  const nearest = findUp(['AGENTS.md'], root);
  if (nearest && orElse(() => readFileSync(nearest, 'utf8'), '').includes(PAGE)) return [];
  // Not the package's real path, which under pnpm changes with each version.
  const installed = findUp(['node_modules/agent-scenarios'], root) ?? join(root, 'node_modules/agent-scenarios');
  const manual = relative(root, join(installed, '..', PAGE)).replaceAll('\\', '/');
  const command = (name: string) => `\`${['npx agent-scenarios', name, ...runnerArguments.map(shellWord)].join(' ')}\``;
  const lines = [
    '## Testing the agent',
    '',
    `We test our agent with agent-scenarios. Read ${manual} before you write a scenario.`,
    '',
    "1. List the rules in the agent's prompt.",
    "2. For each rule, write one request as a scenario with `expect: 'draft'`.",
    `3. Run ${command('draft --write')}, which asks the model and writes the checks.`,
    '4. Read the diff. The checks say what happened, and not what is right. Correct any that break the rule.',
    '5. Add `forbid` for the calls that must never happen.',
    `6. Run ${command('audit')}, and tighten each weak scenario.`,
    '',
    'Never loosen a check to make a failure pass.',
  ];
  return [step(`If a coding agent writes your tests, add to ${shown(join(root, 'AGENTS.md'))}:`, ...lines)];
}
