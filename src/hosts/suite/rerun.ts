import { redact } from '../../util/text/secrets';
import { shellWord } from '../../util/text/shell';

/** A shell command for the runner. A script in package.json may have set the runs, which the user's shell then lacks. */
export function commandWith(variables: readonly string[], program: string, args: readonly string[]): string {
  const runs = process.env.AGENT_SCENARIOS_RUNS?.trim();
  const all = variables.toSpliced(-1, 0, ...(runs ? [`AGENT_SCENARIOS_RUNS=${shellWord(runs)}`] : []));
  return redact([...all, program, ...args.map(shellWord)].join(' '));
}
