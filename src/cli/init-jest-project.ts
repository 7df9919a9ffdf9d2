import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { findUp } from '../util/find-up';
import { readJsonFile } from '../util/json/json-file';
import { PACKAGE_ROOT } from '../util/text/package-root';
import { UsageError } from '../util/text/usage-error';
import { JEST_CONFIGS } from './find-runner';
import { askRunner, type InitRequest } from './init-runner';

/** The part of one project's config, as Jest has resolved it, that `init` goes by. */
export interface ResolvedConfig {
  rootDir: string;
  roots: string[];
  testMatch: string[];
  setupFilesAfterEnv: string[];
  moduleFileExtensions: string[];
  transform: [pattern: string, transformer: string][];
}

export type UserProject = ReturnType<typeof readProject>;

interface Shown {
  configs: ResolvedConfig[];
  globalConfig: { reporters?: [string][] };
}

interface Jest {
  SearchSource: new (context: { config: ResolvedConfig }) => { isTestFilePath(file: string): boolean };
}

/** Asks the project's own Jest, so that presets, projects and configs in TypeScript count as they do in a run. */
export function readProject({ manifestFile, manifest, app, configFile: givenConfig, configArguments }: InitRequest) {
  const fromProject = createRequire(manifestFile);
  const jest = jestCommand(fromProject);
  const ask = (...args: string[]) => askRunner('Jest', [jest, ...args, ...configArguments]);
  const { configs, globalConfig } = ask('--showConfig') as Shown;
  const { SearchSource } = fromProject('jest') as Jest;
  const found = givenConfig ? resolve(givenConfig) : (findUp([...JEST_CONFIGS, 'package.json']) ?? manifestFile);
  const own = found === manifestFile ? (manifest.jest ?? {}) : found;
  const configFile = typeof own === 'string' ? resolve(dirname(manifestFile), own) : found;
  const jsonConfig =
    typeof own !== 'string' ? own : configFile.endsWith('.json') ? readJsonFile(configFile) : undefined;
  return {
    /** The file that Jest reads its config from. Where there is no config, that is package.json. */
    configFile,
    /** The config as written, where that is JSON. */
    jsonConfig: jsonConfig as Record<string, unknown> | undefined,
    /** Where Jest has no config, and would take another runner's tests for its own: that runner. */
    besideRunner: found === manifestFile && manifest.jest === undefined ? app.otherRunner : undefined,
    configs,
    hasReporter: globalConfig.reporters?.some(([file]) => isOurs(file)) ?? false,
    testFiles: ask('--listTests', '--json') as string[],
    isTestFile: (config: ResolvedConfig, file: string) => new SearchSource({ config }).isTestFilePath(file),
  };
}

export const isOurs = (file: string): boolean =>
  ['dist', 'preset'].some((folder) => file.startsWith(join(PACKAGE_ROOT, folder)));

function jestCommand(fromProject: NodeJS.Require): string {
  try {
    return fromProject.resolve('jest/bin/jest');
  } catch {
    throw new UsageError('Jest is not installed in this project. Run npm install --save-dev jest first.');
  }
}
