import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import type { Command } from 'commander';
import { messageOf } from '../text/message-of';
import { UsageError } from '../text/usage-error';
import { configAdvice, settingsAdvice } from './init-advice';
import { choosePlace } from './init-place';
import { readProject } from './init-project';
import { FIRST_SCENARIO, firstScenario } from './init-scenario';

export function addInit(program: Command): void {
  program
    .command('init')
    .description('write a first scenario, and print the change that the Jest config needs')
    .option('-c, --config <file>', 'the Jest config, if Jest does not find it by itself')
    .action(({ config }: { config?: string }) => init(config));
}

function init(configFile: string | undefined): void {
  const project = readProject(configFile);
  const { file, config } = choosePlace(project);
  const shown = relative(process.cwd(), file);
  const existed = existsSync(file);
  if (!existed) write(file, firstScenario(file, project.isModule));
  const sections = [
    existed ? `${shown} exists, and is left as it is.` : `Wrote ${shown}. It needs no model and no key.`,
    configAdvice(project, config),
    ...settingsAdvice(file),
    `Then run:\n\n  npx jest ${FIRST_SCENARIO}${configFile ? ` --config ${configFile}` : ''}`,
  ];
  process.stdout.write(`${sections.join('\n\n')}\n`);
}

function write(file: string, text: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { flag: 'wx' });
  } catch (error) {
    throw new UsageError(`${file} could not be written: ${messageOf(error)}`);
  }
}
