import { relative } from 'node:path';
import type { TestLocation } from '../../runner/recorded-answers';
import { Secrets } from '../../text/secrets';
import { namePattern, shellWord } from '../../text/shell';

/** `jestArguments` are those without which Jest would not find the same config again. */
export function rerunCommand(
  { name, testPath, project }: Omit<TestLocation, 'command'>,
  jestArguments: readonly string[],
) {
  return (variable: string): string => {
    const selection = [
      '--runTestsByPath',
      relative(process.cwd(), testPath),
      ...(project ? ['--selectProjects', project] : []),
    ];
    const words = [...jestArguments, ...selection, '-t', namePattern(name)].map(shellWord);
    return new Secrets().redact([...inheritedVariables(), variable, 'npx jest', ...words].join(' '));
  };
}

/** What a script in package.json may have set for this run of Jest, and the user's shell lacks. */
function inheritedVariables(): string[] {
  const esm = '--experimental-vm-modules';
  const runs = process.env.AGENT_SCENARIOS_RUNS?.trim();
  return [
    ...([...process.execArgv, process.env.NODE_OPTIONS].join(' ').includes(esm) ? [`NODE_OPTIONS=${esm}`] : []),
    ...(runs ? [`AGENT_SCENARIOS_RUNS=${shellWord(runs)}`] : []),
  ];
}
