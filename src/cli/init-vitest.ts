import { spawnSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { readJsonFile } from '../util/json/json-file';
import { shellWord } from '../util/text/shell';
import { UsageError } from '../util/text/usage-error';
import { findUp, findVitestConfig, hasPlugin, vitestProgram } from './find-runner';
import { settingsAdvice, step } from './init-advice';
import { describeApp, type App, type Manifest } from './init-app';
import { FIRST_SCENARIO, firstScenario, writeScenario } from './init-scenario';
import { RunnerTask } from './runner-task';

const IMPORT = "import { agentScenarios } from 'agent-scenarios/vitest';";

export async function initVitest(givenConfig: string | undefined, say: (text: string) => void): Promise<App> {
  const manifestFile = findUp(['package.json']);
  if (!manifestFile) throw new UsageError(`There is no package.json in or above ${process.cwd()}. Run npm init first.`);
  const app = describeApp(readJsonFile(manifestFile) as Manifest);
  const given = givenConfig ? ['--config', givenConfig] : [];
  const tests = listTests(given);
  const earlier = tests.find((file) => basename(file).startsWith(`${FIRST_SCENARIO}.`));
  const file = earlier ?? writeAsTest(candidates(dirname(manifestFile), tests), app, given);
  const shown = relative(process.cwd(), file);
  say(earlier ? `${shown} exists, and is left as it is.` : `Wrote ${shown}. It needs no model and no key.`);

  const config = givenConfig ? resolve(givenConfig) : findVitestConfig();
  if (hasPlugin(config)) {
    const task = new RunnerTask('audit', [...given, '--testNamePattern=(?!)', file]);
    const { hasFailed } = await task.run('replay', () => 'Loading it').finally(() => task.close());
    if (hasFailed)
      throw new UsageError(`${shown} does not load under this config, for the reason that Vitest gives above.`);
    say('The Vitest config needs no change.');
  } else if (config)
    say(step(`In ${relative(process.cwd(), config)}, add the plugin:`, IMPORT, '', 'plugins: [agentScenarios()],'));
  else say(step('Write vitest.config.mjs:', IMPORT, '', 'export default { plugins: [agentScenarios()] };'));
  settingsAdvice(file).forEach(say);
  say(step('Then run:', `npx vitest run ${[FIRST_SCENARIO, ...given].map(shellWord).join(' ')}`));
  return app;
}

function listTests(given: readonly string[]): string[] {
  const args = [vitestProgram(), 'list', ...given, '--filesOnly', '--json'];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8', maxBuffer: Infinity });
  if (status !== 0) throw new UsageError(`Vitest cannot read this project's config:\n\n${stderr.trim()}`);
  // A config may print something of its own first.
  const listed = JSON.parse(stdout.slice([...stdout.matchAll(/^\[/gm)].at(-1)?.index)) as { file: string }[];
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
