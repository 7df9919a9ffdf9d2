import { existsSync, rmSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { shellWord } from '../util/text/shell';
import { UsageError } from '../util/text/usage-error';
import { findVitestConfig, hasPlugin, vitestProgram } from './find-runner';
import type { App } from './init-app';
import { askRunner, requireLoading, shown, step, tell, tellPlace, type InitRequest, type Placed } from './init-runner';
import { FIRST_SCENARIO, firstScenario, writeScenario } from './init-scenario';

const IMPORT = "import { agentScenarios } from 'agent-scenarios/vitest';";

/** Writes the scenario and advises on Vitest's config. */
export async function initVitest({ manifestFile, app, configFile, configArguments }: InitRequest): Promise<Placed> {
  const tests = listTests(configArguments);
  const earlier = tests.find((file) => basename(file).startsWith(`${FIRST_SCENARIO}.`));
  const file = earlier ?? writeAsTest(candidates(dirname(manifestFile), tests), app, configArguments);
  tellPlace(file, earlier !== undefined);

  const config = configFile ? resolve(configFile) : findVitestConfig();
  if (hasPlugin(config)) {
    await requireLoading(file, configArguments);
    tell('The Vitest config needs no change.');
  } else if (config) tell(step(`In ${shown(config)}, add the plugin:`, IMPORT, '', 'plugins: [agentScenarios()],'));
  else tell(step('Write vitest.config.mjs:', IMPORT, '', 'export default { plugins: [agentScenarios()] };'));
  const command = `npx vitest run ${[FIRST_SCENARIO, ...configArguments].map(shellWord).join(' ')}`;
  return { file, command, isTest: (other) => listTests(configArguments).includes(other) };
}

function listTests(given: readonly string[]): string[] {
  const listed = askRunner('Vitest', [vitestProgram(), 'list', ...given, '--filesOnly', '--json']) as {
    file: string;
  }[];
  return listed.map(({ file }) => resolve(file));
}

/** Beside the project's other tests, if it has any. */
function candidates(root: string, tests: readonly string[]): string[] {
  const extension = existsSync(join(root, 'tsconfig.json')) ? 'ts' : 'js';
  const beside = tests
    .toSorted((one, other) => dirname(one).length - dirname(other).length)
    .map((test) => join(dirname(test), FIRST_SCENARIO + (/\..*/.exec(basename(test))?.[0] ?? '')));
  const folders = ['test', 'tests', '__tests__', '.', 'src'].map((name) => join(root, name)).filter(existsSync);
  const usual = folders.map((folder) => join(folder, `${FIRST_SCENARIO}.test.${extension}`));
  return [...new Set([...beside.slice(0, 3), ...usual])].filter((file) => !existsSync(file));
}

/** Only Vitest can say what its patterns take, and only of a file that is there. */
function writeAsTest(files: readonly string[], app: App, given: readonly string[]): string {
  for (const file of files) {
    writeScenario(file, firstScenario(file, { ...app, isModule: true, sdks: [] }));
    if (listTests(given).includes(file)) return file;
    rmSync(file);
  }
  throw new UsageError(
    'No name for a new test fits the "include" of the Vitest config. Add a pattern such as "**/*.test.ts", and run init again.',
  );
}
