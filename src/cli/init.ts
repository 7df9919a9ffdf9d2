import { join } from 'node:path';
import type { Command } from 'commander';
import { readJsonFile } from '../util/json/json-file';
import { PACKAGE_ROOT } from '../util/text/package-root';
import { UsageError } from '../util/text/usage-error';
import { findRunner, findUp } from './find-runner';
import { settingsAdvice } from './init-advice';
import { describeApp, type Manifest } from './init-app';
import { initJest } from './init-jest';
import { shown, step, tell } from './init-runner';
import { initVitest } from './init-vitest';

export function addInit(program: Command): void {
  program
    .command('init')
    .description('write a first scenario, and print the change that the config of Jest or Vitest needs')
    .option('-c, --config <file>', "the runner's config, if it does not find that by itself")
    .action(({ config }: { config?: string }) => init(config));
}

async function init(configFile: string | undefined): Promise<void> {
  const manifestFile = findUp(['package.json']);
  if (!manifestFile) throw new UsageError(`There is no package.json in or above ${process.cwd()}. Run npm init first.`);
  const app = describeApp(readJsonFile(manifestFile) as Manifest);
  const configArguments = configFile ? ['--config', configFile] : [];
  const initRunner = findRunner(configArguments) === 'Vitest' ? initVitest : initJest;
  const { file, command } = await initRunner({ manifestFile, app, configFile, configArguments });
  settingsAdvice(file).forEach(tell);
  tell(step('Then run:', command));
  if (!app.wiring) return;
  const [whole, fakes] = ['whole-app.md', 'agents.md'].map((page) => shown(join(PACKAGE_ROOT, 'docs', page)));
  tell(`To put your own app in as it is, see ${whole}. To fake its tools, use ${app.wiring}. See ${fakes}.`);
}
