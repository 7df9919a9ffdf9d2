import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { findUp } from '../util/find-up';
import { readJsonFile } from '../util/json/json-file';
import { UsageError } from '../util/text/usage-error';
import type { Manifest } from './init-app';

export type Runner = 'Jest' | 'Vitest';

const withExtensions = (name: string, more: string[] = []) =>
  ['js', 'ts', 'mjs', 'mts', 'cjs', 'cts', ...more].map((extension) => `${name}.config.${extension}`);

export const JEST_CONFIGS = withExtensions('jest', ['json']);

export const findVitestConfig = () => findUp([...withExtensions('vitest'), ...withExtensions('vite')]);

export const hasPlugin = (config: string | undefined) =>
  config !== undefined && existsSync(config) && readFileSync(config, 'utf8').includes('agent-scenarios/vitest');

/** The runner of the project's scenarios. A project with both has them under Jest, until its Vitest config has the plugin. */
export function findRunner(args: readonly string[]): Runner {
  const options = { config: { type: 'string', short: 'c' }, preset: { type: 'string' } } as const;
  const { config, preset } = parseArgs({ args: [...args], options, strict: false }).values;
  if (preset !== undefined) return 'Jest';
  if (typeof config === 'string') return hasPlugin(config) || /vite/.test(basename(config)) ? 'Vitest' : 'Jest';
  if (hasPlugin(findVitestConfig())) return 'Vitest';
  const manifestFile = findUp(['package.json']);
  const { jest, scripts, dependencies, devDependencies } = (manifestFile ? readJsonFile(manifestFile) : {}) as Manifest;
  const usesJest = jest !== undefined || findUp(JEST_CONFIGS) !== undefined || /\bjest\b/.test(scripts?.test ?? '');
  return !usesJest && 'vitest' in { ...dependencies, ...devDependencies } ? 'Vitest' : 'Jest';
}

export function vitestProgram(): string {
  try {
    return join(dirname(createRequire(join(process.cwd(), 'index.js')).resolve('vitest/package.json')), 'vitest.mjs');
  } catch {
    throw new UsageError('Vitest is not installed in this project. Run npm install first.');
  }
}
