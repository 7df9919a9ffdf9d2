import { tag } from '../../../util/realms';
import { LONGEST_TIMER_MS } from '../../../run/check-spec';
import type { DeclaredTest, Host, TestPlace } from '../../suite/host';
import { registerMatchers } from '../../suite/register-matchers';
import { readInvocation } from '../invocation';
import { environmentLink } from '../link';
import { currentTestName, jestGlobals, type JestGlobals } from './jest-globals';
import { noticeMissingParts } from './notice';
import { outwaitWatcher } from './outwait-watcher';
import { rerunCommand } from './rerun-command';
import { withoutEnvironment } from './without-environment';

/** Read at load, since a test may replace `process.env`. */
const invocation = readInvocation();
let hasRunScenario = false;

/** Jest, if it is running this file, whatever part of the preset its config has replaced. */
export function jestHost(): Host | undefined {
  const globals = jestGlobals();
  if (!globals) return undefined;
  registerMatchers(globals.expect);
  const link = environmentLink() ?? withoutEnvironment(globals, invocation, () => hasRunScenario);
  const { file } = link;
  return {
    ...link,
    invocation,
    declare: (test) => declareTest(globals, file, test),
    todo: (title) => globals.test.todo(title),
    rerunCommand: (name) => rerunCommand({ ...file, name, project: file.projectName }, invocation.jestArguments),
  };
}

function declareTest(globals: JestGlobals, { testPath, projectName }: TestPlace, declared: DeclaredTest): void {
  const { title, mode, concurrency, output } = declared;
  const { journal: journalFolder, task } = invocation;
  if (!journalFolder) outwaitWatcher(globals, testPath, projectName, output);
  async function run(): Promise<void> {
    hasRunScenario = true;
    if (!task) noticeMissingParts(testPath, journalFolder);
    await declared.run(currentTestName(globals) ?? title);
  }
  tag(run, 'scenario test', declared);
  const test = concurrency > 0 ? globals.test.concurrent : globals.test;
  (mode ? test[mode] : test)(title, run, LONGEST_TIMER_MS);
}
