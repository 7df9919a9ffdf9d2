import { dirname, isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ResolverOptions } from 'jest-resolve';
import { files } from '../../../util/json/json-file';
import { isDependency } from '../loading/compiled';
import { declaredPackages, isModuleForNode } from '../loading/manifests';
import { aliasesOf, resolveAsTypeScript } from './tsconfigs';

const isPath = (request: string) => /^\.\.?([\\/]|$)/.test(request) || isAbsolute(request);
const packageOf = (request: string) => request.split('/', request.startsWith('@') ? 2 : 1).join('/');

/** Finds what Jest would, and then whatever else Node or TypeScript would. */
function resolve(given: string, options: ResolverOptions): string {
  const request = given.startsWith('file:')
    ? fileURLToPath(given)
    : given.replace(/^(\.\.?\/.*\.[cm]?[jt]s)\?.*/, '$1');
  if (request === 'server-only') return serverOnly(options) ?? options.defaultResolver(request, options);
  const { basedir } = options;
  const isOwn = !isDependency(basedir);
  let found: string;
  try {
    // In an ES module package, the app's own `imports` are written for `import`.
    const isForImport = isOwn && request.startsWith('#') && isModuleForNode(join(basedir, 'file.js'));
    found = (isForImport && asImported(request, options)) || options.defaultResolver(request, options);
  } catch (error) {
    const other =
      (isPath(request)
        ? sourceFor(request, options)
        : (isOwn && aliased(request, options)) || forImport(request, options)) ??
      // There is no `rootDir` while Jest tries names for its own parts, which would load TypeScript at every start.
      (isOwn && options.rootDir ? resolveAsTypeScript(request, basedir, options.rootDir) : undefined);
    // The first error names the path as the user wrote it.
    if (other === undefined) throw error;
    // Jest follows the links of a workspace, so that each file has one name.
    return options.defaultResolver(other, options);
  }
  // With a `baseUrl`, the app's `config` or `db` is not a package of that name which some dependency has brought along.
  const isStray =
    isOwn && !isPath(request) && isDependency(found) && !declaredPackages(basedir).includes(packageOf(request));
  const alias = isStray ? aliased(request, options) : undefined;
  return alias === undefined || mayWrap(alias, request, basedir) ? found : alias;
}

/** As src/redis.js does that requires "redis". Jest does not say which file is asking. */
const mayWrap = (file: string, name: string, basedir: string) =>
  dirname(file) === basedir &&
  [`'${name}'`, `"${name}"`].some((quoted) => files.readFileSync(file, 'utf8').includes(quoted));

function asImported(request: string, options: ResolverOptions): string | undefined {
  const conditions = ['import', ...(options.conditions ?? []).filter((condition) => condition !== 'require')];
  return firstOf([request], { ...options, conditions });
}

/** The first of the requests that Jest can resolve, with any further export conditions. */
function firstOf(requests: string[], options: ResolverOptions, ...more: string[]): string | undefined {
  const given = more.length > 0 ? { ...options, conditions: [...(options.conditions ?? []), ...more] } : options;
  for (const request of requests) {
    try {
      return options.defaultResolver(request, given);
    } catch {
      // The next request may resolve.
    }
  }
  return undefined;
}

/** `x.ts` for `x.js`. */
const sourceFor = (path: string, options: ResolverOptions) =>
  /\.[cm]?jsx?$/.test(path)
    ? firstOf([path.replace(/js(x?)$/, 'ts$1'), path.replace(/js$/, 'tsx')], options)
    : undefined;

const aliased = (request: string, options: ResolverOptions) =>
  aliasesOf(request, options.basedir, options.rootDir)
    .map((path) => firstOf([path], options) ?? sourceFor(path, options))
    // A path to a package's types says nothing about its code.
    .find((found) => found !== undefined && !/\.d\.[cm]?ts$/.test(found));

/** A package that exports nothing to `require()`. Its files are converted as they load. */
const forImport = (request: string, options: ResolverOptions) => firstOf([request], options, 'import', 'module-sync');

/** That package throws unless a bundler has said that this is the server. Next.js has its own copy, so apps need not install it. */
const serverOnly = (options: ResolverOptions) =>
  firstOf(['server-only', 'next/dist/compiled/server-only/empty.js'], options, 'react-server');

export = resolve;
