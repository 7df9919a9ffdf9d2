import { relative } from 'node:path';
import type { TestLocation } from '../../../run/recorded-answers';
import { commandWith } from '../../suite/rerun';
import { namePattern } from '../../../util/text/shell';
import { ESM_FLAG, ESM_VARIABLE, hasEsmFlag, isEsmAskedFor } from '../esm-mode';

/** `jestArguments` are those without which Jest would not find the same config again. */
export function rerunCommand(
  { name, testPath, project }: Pick<TestLocation, 'name' | 'testPath' | 'project'>,
  jestArguments: readonly string[],
) {
  return (variable: string): string => {
    const selection = [
      '--runTestsByPath',
      relative(process.cwd(), testPath),
      ...(project ? ['--selectProjects', project] : []),
    ];
    return commandWith([...esmVariables(), variable], 'npx jest', [
      ...jestArguments,
      ...selection,
      '-t',
      namePattern(name),
    ]);
  };
}

/** What a script in package.json may have set for this run of Jest, and the user's shell lacks. */
function esmVariables(): string[] {
  return [...(hasEsmFlag() ? [`NODE_OPTIONS=${ESM_FLAG}`] : []), ...(isEsmAskedFor() ? [`${ESM_VARIABLE}=1`] : [])];
}
