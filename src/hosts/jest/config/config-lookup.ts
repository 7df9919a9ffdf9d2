import { basename, isAbsolute, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { callSitesAbove } from '../../../util/text/stack';
import type { EnvironmentClass } from '../environment/environment';
import { jestResolve, resolveFromJest } from '../from-jest';

export const inRoot = (rootDir: string, path: string): string =>
  path.startsWith('<rootDir>') ? resolve(rootDir, `./${path.slice('<rootDir>'.length)}`) : path;

/** The config file that is being loaded. Jest does not say, and paths in a config start from its folder. */
export function callingConfigFile(entry: (...args: never[]) => unknown): string {
  const files = callSitesAbove(entry)
    .map((site) => site.getFileName() ?? '')
    .map((name) => (name.startsWith('file:') ? fileURLToPath(name) : name))
    .filter((name) => isAbsolute(name));
  // The nearest caller may be a helper that several configs share.
  return files.findLast((file) => /^jest\b.*\bconfig\b/.test(basename(file))) ?? files[0] ?? resolve('package.json');
}

function defaultExport(file: string): unknown {
  const loaded = require(file) as { default?: unknown };
  return loaded.default ?? loaded;
}

export const environmentIn = (file: string) => defaultExport(file) as EnvironmentClass;

/** `undefined` for a preset that only Jest can load, or whose absence Jest will report. */
export function readPreset(name: string, rootDir: string): object | undefined {
  const path = inRoot(rootDir, name);
  const file = jestResolve().default.findNodeModule(
    path.startsWith('.') || isAbsolute(path) ? path : `${path}/jest-preset`,
    { basedir: rootDir, extensions: ['.json', '.js', '.cjs', '.mjs'] },
  );
  try {
    return file ? (defaultExport(file) as object) : undefined;
  } catch {
    return undefined;
  }
}

/** The file of an environment, or `undefined` for one that needs Jest's transform, or whose absence Jest will report. */
export function findRequirableEnvironment(testEnvironment: string, rootDir: string): string | undefined {
  try {
    const file = jestResolve().resolveTestEnvironment({
      rootDir,
      testEnvironment,
      requireResolveFunction: resolveFromJest,
    });
    // jsdom is slow to load. TypeScript may load here, under the loader of jest.config.ts, and then not in a worker.
    if (/[\\/]jest-environment-jsdom[\\/]/.test(file)) return file;
    return !/\.[cm]?tsx?$/.test(file) && typeof environmentIn(file) === 'function' ? file : undefined;
  } catch {
    return undefined;
  }
}
