import { relative } from 'node:path';
import { namePattern } from '../../../util/text/shell';
import { commandWith } from '../../suite/rerun';
import { ESM_FLAG, ESM_VARIABLE, hasEsmFlag, isEsmAskedFor } from '../esm-mode';

/** `jestArguments` are those without which Jest would not find the same config again. */
export function rerunCommand(
  { name, testPath, project }: { name: string; testPath: string; project?: string },
  jestArguments: readonly string[],
) {
  const inProject = project ? ['--selectProjects', project] : [];
  const selection = ['--runTestsByPath', relative(process.cwd(), testPath), ...inProject, '-t', namePattern(name)];
  // A script in package.json may have set these for this run of Jest, and the user's shell lacks them.
  const esm = [
    ...(hasEsmFlag() ? [`NODE_OPTIONS=${ESM_FLAG}`] : []),
    ...(isEsmAskedFor() ? [`${ESM_VARIABLE}=1`] : []),
  ];
  return (variable: string) => commandWith([...esm, variable], 'npx jest', [...jestArguments, ...selection]);
}
