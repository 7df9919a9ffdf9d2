import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Command } from 'commander';
import { ESM_FLAG, esmVariables, inEsmMode } from '../hosts/jest/esm-mode';
import { shellWord } from '../util/text/shell';
import { PACKAGE_ROOT } from '../util/text/package-root';
import { UsageError } from '../util/text/usage-error';
import { findRunner } from './find-runner';
import { configAdvice, isConnected, OWN_TESTS, settingsAdvice, takesPreset } from './init-advice';
import type { App } from './init-app';
import { choosePlace, isBrowser } from './init-place';
import { isOurs, readProject } from './init-project';
import { FIRST_SCENARIO, firstScenario, writeScenario } from './init-scenario';
import { initVitest } from './init-vitest';
import { RunnerTask } from './runner-task';

export function addInit(program: Command): void {
  program
    .command('init')
    .description('write a first scenario, and print the change that the config of Jest or Vitest needs')
    .option('-c, --config <file>', "the runner's config, if it does not find that by itself")
    .action(({ config }: { config?: string }) => init(config));
}

async function init(configFile: string | undefined): Promise<void> {
  const isVitest = findRunner(configFile ? ['--config', configFile] : []) === 'Vitest';
  const { wiring } = await (isVitest ? initVitest(configFile, say) : initJest(configFile));
  if (!wiring) return;
  const [whole, fakes] = ['whole-app.md', 'agents.md'].map((page) =>
    relative(process.cwd(), join(PACKAGE_ROOT, 'docs', page)),
  );
  say(`To put your own app in as it is, see ${whole}. To fake its tools, use ${wiring}. See ${fakes}.`);
}

async function initJest(configFile: string | undefined): Promise<App> {
  const project = readProject(configFile);
  const { app } = project;
  const { file, config } = choosePlace(project);
  const shown = relative(process.cwd(), file);
  const existed = existsSync(file);
  if (!existed) writeScenario(file, firstScenario(file, app, isBrowser(config)));
  say(existed ? `${shown} exists, and is left as it is.` : `Wrote ${shown}. It needs no model and no key.`);

  const given = configFile ? ['--config', configFile] : [];
  const connected = isConnected(project, config);
  const connecting = ['--preset=agent-scenarios', ...(project.besideRunner ? [`--testMatch=${OWN_TESTS}`] : [])];
  // A config that has yet to be wrapped cannot be tried.
  const trial =
    connected || takesPreset(project)
      ? await tryLoading(file, [...given, ...(connected ? [] : connecting)], app)
      : undefined;
  if (trial === 'fails') {
    if (!connected || !config.transform.some(([, transformer]) => isOurs(transformer)))
      say(configAdvice(project, config));
    throw new UsageError(`${shown} does not load under this config, for the reason that Jest gives above.`);
  }
  if (trial && !existed && app.sdks.length > 0) say(`It loads, and so does ${app.sdks.join(', and ')}.`);
  say(connected ? 'The Jest config needs no change.' : configAdvice(project, config));
  settingsAdvice(file).forEach(say);

  const args = [FIRST_SCENARIO, ...given];
  const flag = app.hasEsmFlag ? `NODE_OPTIONS=${ESM_FLAG} ` : '';
  say(
    `Then run:\n\n  ${trial === 'needs ESM mode' ? inEsmMode(args) : `${flag}npx jest ${args.map(shellWord).join(' ')}`}`,
  );
  return app;
}

const say = (text: string) => void process.stdout.write(`${text}\n\n`);

/** It runs no test, since the file may be the user's own by now. */
async function tryLoading(file: string, jestArguments: string[], { hasEsmFlag }: App) {
  if (hasEsmFlag) process.env.NODE_OPTIONS = esmVariables().NODE_OPTIONS;
  const jest = new RunnerTask('audit', [...jestArguments, '--testNamePattern=(?!)', '--runTestsByPath', file]);
  const { hasFailed } = await jest.run('replay', () => 'Loading it').finally(() => jest.close());
  return hasFailed ? 'fails' : jest.inEsmMode ? 'needs ESM mode' : 'loads';
}
