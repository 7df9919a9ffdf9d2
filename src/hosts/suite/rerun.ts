import { parseArgs } from 'node:util';
import { redact } from '../../util/text/secrets';
import { shellWord } from '../../util/text/shell';

/** A shell command for the runner. A script in package.json may have set the runs, which the user's shell then lacks. */
export function commandWith(variables: readonly string[], program: string, args: readonly string[]): string {
  const runs = process.env.AGENT_SCENARIOS_RUNS?.trim();
  const all = variables.toSpliced(-1, 0, ...(runs ? [`AGENT_SCENARIOS_RUNS=${shellWord(runs)}`] : []));
  return redact([...all, program, ...args.map(shellWord)].join(' '));
}

/** The runner's arguments that say which config to use. `shortNames` has each option's one-letter name, if any. */
export function configArguments(shortNames: Record<string, { short?: string }>): string[] {
  const entries = Object.entries(shortNames).map(([name, short]) => [name, { type: 'string', ...short }] as const);
  const { values } = parseArgs({ args: process.argv.slice(2), options: Object.fromEntries(entries), strict: false });
  return entries.flatMap(([name]) => (typeof values[name] === 'string' ? [`--${name}`, values[name]] : []));
}
