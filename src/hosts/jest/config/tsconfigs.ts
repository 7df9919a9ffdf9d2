import { dirname, join, resolve } from 'node:path';
import type { TsConfigResult } from 'get-tsconfig';
import type { CompilerOptions } from 'typescript';
import { files } from '../../../util/json/json-file';
import { memoize } from '../../../util/memoize';

interface Tsconfig extends TsConfigResult {
  matchPaths: ((request: string) => string[]) | null;
}

const NAMES = ['tsconfig.json', 'jsconfig.json'];

/** The nearest tsconfig.json, and those that it refers to: in some layouts it has no options of its own. */
const tsconfigsFrom = memoize((folder: string): Tsconfig[] => {
  const file = NAMES.map((name) => join(folder, name)).find((each) => files.existsSync(each));
  if (file === undefined) return dirname(folder) === folder ? [] : tsconfigsFrom(dirname(folder));
  const nearest = read(file);
  const referred = (nearest[0]?.config.references ?? []).map(({ path }) => resolve(folder, path));
  // References to other folders are other projects, whose aliases are their own.
  const parts = referred.filter((path) => path.endsWith('.json') && dirname(path) === folder).flatMap(read);
  return [...nearest, ...parts];
});

function read(path: string): Tsconfig[] {
  const { parseTsconfig, createPathsMatcher } = require('get-tsconfig') as typeof import('get-tsconfig');
  try {
    const config = parseTsconfig(path);
    return [{ path, config, matchPaths: createPathsMatcher({ path, config }) }];
  } catch (error) {
    // Jest would swallow an error, and say only that the module was not found.
    process.stderr.write(`agent-scenarios cannot read the aliases in ${path}: ${(error as Error).message}\n`);
    return [];
  }
}

const tsconfigsFor = (basedir: string, rootDir = basedir) => [
  ...new Set([...tsconfigsFrom(basedir), ...tsconfigsFrom(rootDir)]),
];

/** The paths that `paths` and `baseUrl` give for a name, in their order. */
export const aliasesOf = (request: string, basedir: string, rootDir?: string): string[] =>
  tsconfigsFor(basedir, rootDir).flatMap(({ matchPaths }) => matchPaths?.(request) ?? []);

/**
 * The last resort, since TypeScript is slow to load. It knows the rest: `rootDirs`, `moduleSuffixes`, `customConditions`,
 * and the source behind an entry of `imports` or `exports` that names a file which is not built.
 */
export function resolveAsTypeScript(request: string, basedir: string, rootDir?: string): string | undefined {
  const ts = require('typescript') as typeof import('typescript');
  for (const tsconfig of [...tsconfigsFor(basedir, rootDir), undefined]) {
    const given = tsconfig?.config.compilerOptions ?? {};
    const { options } = ts.convertCompilerOptionsFromJson(given, dirname(tsconfig?.path ?? basedir), tsconfig?.path);
    const forJest: CompilerOptions = {
      ...options,
      paths: undefined,
      module: ts.ModuleKind.Preserve,
      moduleResolution: ts.ModuleResolutionKind.Bundler,
      customConditions: [...(options.customConditions ?? []), 'node'],
    };
    // Or TypeScript would stop at the types of a JavaScript file.
    const host = { ...ts.sys, fileExists: (file: string) => !/\.d\.[cm]?ts$/.test(file) && ts.sys.fileExists(file) };
    const { resolvedModule } = ts.resolveModuleName(request, join(basedir, 'file.ts'), forJest, host);
    if (resolvedModule) return resolvedModule.resolvedFileName;
  }
  return undefined;
}
