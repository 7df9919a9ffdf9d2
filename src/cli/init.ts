import { dirname, join } from 'node:path';
import { findUp } from '../util/find-up';
import { readJsonFile } from '../util/json/json-file';
import { PACKAGE_ROOT } from '../util/text/package-root';
import { UsageError } from '../util/text/usage-error';
import { findRunner } from './find-runner';
import { settingsAdvice } from './init-advice';
import { agentsAdvice } from './init-agents';
import { describeApp, type Manifest } from './init-app';
import { initJest } from './init-jest';
import { shown, step, tell } from './init-runner';
import { initVitest } from './init-vitest';
import { initWorld } from './init-world';

export async function init({ config: configFile }: { config?: string }): Promise<void> {
  const manifestFile = findUp(['package.json']);
  if (!manifestFile) throw new UsageError(`There is no package.json in or above ${process.cwd()}. Run npm init first.`);
  const manifest = readJsonFile(manifestFile) as Manifest;
  const app = describeApp(manifest);
  const configArguments = configFile ? ['--config', configFile] : [];
  const initRunner = findRunner(configArguments) === 'Vitest' ? initVitest : initJest;
  const placed = await initRunner({ manifestFile, manifest, app, configFile, configArguments });
  settingsAdvice(placed.file).forEach(tell);
  agentsAdvice(dirname(manifestFile), configArguments).forEach(tell);
  tell(step('Then run:', placed.command));
  if (initWorld(dirname(manifestFile), manifest, placed) || !app.wiring) return;
  const [whole, fakes] = ['whole-app.md', 'agents.md'].map((page) => shown(join(PACKAGE_ROOT, 'docs', page)));
  tell(`To put your own app in as it is, see ${whole}. To fake its tools, use ${app.wiring}. See ${fakes}.`);
}
