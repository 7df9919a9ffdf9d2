import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { SyncTransformer, TransformOptions } from '@jest/transform';
import { resolveFromJest } from '../from-jest';
import { memoize } from '../../../util/memoize';

type Loaded = { plugins: { key: string }[] } | null;

interface Babel {
  loadOptionsSync(options: object): Loaded;
  loadOptionsAsync(options: object): Promise<Loaded>;
  transformSync(code: string, options: object): { code: string };
}

type BabelJest = Required<SyncTransformer>;

const babel = memoize<void, Babel>(() => require(resolveFromJest('babel-jest', '@babel/core')) as Babel);

export const babelJest = memoize<void, BabelJest>(() =>
  (require(resolveFromJest('babel-jest')) as { createTransformer(): BabelJest }).createTransformer(),
);

export function babelCompilesTypeScript(path: string, options: TransformOptions): boolean {
  return mayHaveConfig(path, options) && hasTypeScript(babel().loadOptionsSync(asBabelJestAsks(path, options)));
}

/** A Babel config that is an ES module may load only in this way. */
export async function babelCompilesTypeScriptAsync(path: string, options: TransformOptions): Promise<boolean> {
  return mayHaveConfig(path, options) && hasTypeScript(await babel().loadOptionsAsync(asBabelJestAsks(path, options)));
}

/** Adds coverage counters to compiled code, as Jest does for a transformer that cannot. */
export function instrument(code: string, filename: string, { config }: TransformOptions): { code: string } {
  const istanbul = resolveFromJest('babel-jest', 'babel-plugin-istanbul');
  return babel().transformSync(code, {
    filename,
    babelrc: false,
    configFile: false,
    compact: false,
    sourceMaps: 'both',
    auxiliaryCommentBefore: ' istanbul ignore next ',
    plugins: [[istanbul, { cwd: config.rootDir, exclude: [], extension: false }]],
  });
}

const hasTypeScript = (loaded: Loaded) => loaded?.plugins.some(({ key }) => key === 'transform-typescript') ?? false;

function asBabelJestAsks(filename: string, options: TransformOptions): object {
  const { config, supportsDynamicImport, supportsExportNamespaceFrom, supportsStaticESM, supportsTopLevelAwait } =
    options;
  const supports = { supportsDynamicImport, supportsExportNamespaceFrom, supportsStaticESM, supportsTopLevelAwait };
  return { filename, cwd: config.cwd, root: config.rootDir, caller: { name: 'babel-jest', ...supports } };
}

/** Spares every worker the loading of Babel in a project that has no config for it. */
const mayHaveConfig = (path: string, { config }: TransformOptions) =>
  configAtOrAbove(dirname(path)) || configAtOrAbove(config.rootDir);

const configAtOrAbove = memoize((folder: string): boolean => {
  const isConfig = (name: string) =>
    /^(\.babelrc|babel\.config\.)/.test(name) ||
    (name === 'package.json' && /"babel"\s*:/.test(readFileSync(join(folder, name), 'utf8')));
  const names = readdirSync(folder);
  // Babel looks no further up than the file's package.
  const isTop = names.includes('package.json') || dirname(folder) === folder;
  return names.some(isConfig) || (!isTop && configAtOrAbove(dirname(folder)));
});
