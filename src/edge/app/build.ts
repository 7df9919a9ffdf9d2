// What a server's build and its development tools do is none of the app's effects, and needs no declaration.
import { dirname, join } from 'node:path';
import type { Effect, Policy } from '../../core/world/effect';
import { callSitesAbove, fileOf, isOwnFile } from '../../util/text/stack';
import { placeOf, statsOf } from '../paths';

const inPackage = (names: string) => new RegExp(String.raw`node_modules/(${names.replaceAll(' ', '|')})/`);

/** These compile as the app runs, too. */
export const BUILD_TOOLS = inPackage(
  'next @next vite rolldown rollup webpack esbuild tsx ts-node typescript @swc @babel/core nuxt @nuxt nuxi nitro(pack)? astro ' +
    '@sveltejs @react-router/dev @remix-run/dev @nestjs/cli mastra @mastra/deployer prisma @prisma/(engines|internals) tsup tailwindcss @tailwindcss',
);
/** These keep their own logs and caches. The programs that they start are a script's, and not theirs. */
const SCRIPT_RUNNERS = inPackage('npm pnpm yarn corepack nodemon');
const CACHES =
  /\/(\.(next|nuxt|output|svelte-kit|astro|turbo|mastra|react-router|langgraph_api|gunicorn)|node_modules\/\.(?!pnpm)[\w-]+)(\/|$)|\.tsbuildinfo$/;
const CACHES_AT_START = /\/(\.cache|\.npm|Library\/Caches)(\/|$)/;
/** These only find the project's packages, and start another program. */
const LAUNCHERS = /^(npm|npx|pnpm|yarn|corepack|uv|poetry|pdm|pipenv|sleep)$/;
/** A package manager may wrap a program of Node's or Python's in a shell script. The shims of asdf and mise wrap any program. */
const WRAPPERS = /\/node_modules\/|pyenv\/shims\/|\/shims\/(node|python[\d.]*|uvicorn|gunicorn|fastapi|flask)$/;
/** Packages run these in order to choose their native code, and nodemon to find its children. */
const ASKS_MACHINE = /^(getconf|ldd|uname|arch|nproc|which|whoami|sw_vers|ps|lsb_release)$/;
const IN_NODE = /^node:|graceful-fs/;

/** The nearest code on the stack, since a development server is further up the stack of all the app's own. */
function caller(): string {
  const files = callSitesAbove(caller, 40).flatMap((site) => fileOf(site) ?? []);
  return files.find((file) => !IN_NODE.test(file) && !isOwnFile(file)) ?? '';
}

export function isOfBuild(effect: Effect, stage: NonNullable<Policy['app']>): boolean {
  const isStarting = stage === 'starting';
  if (effect.kind === 'network') return false;
  if (effect.kind === 'file') {
    const [path, file] = [placeOf(effect), caller()];
    if (isStarting && CACHES_AT_START.test(path)) return true;
    // A built app may run in its build's folder, as Next's standalone server does, and keep its own files there.
    const isCache = CACHES.test(path.startsWith(`${process.cwd()}/`) ? path.slice(process.cwd().length) : path);
    return !effect.isSqlite && (isCache || BUILD_TOOLS.test(file) || SCRIPT_RUNNERS.test(file));
  }
  const {
    names: [name = ''],
    path = '',
  } = effect;
  if (ASKS_MACHINE.test(name) || BUILD_TOOLS.test(caller())) return true;
  const isInstalled = WRAPPERS.test(path) || statsOf(join(dirname(path), '..', 'pyvenv.cfg'));
  return isStarting && (LAUNCHERS.test(name) || Boolean(isInstalled));
}

/** A development server asks for its newest version and for fonts, and does without an answer. */
export const isNeedless = (method: string, { host, pathname }: URL) =>
  method === 'GET' &&
  /^(registry\.npmjs\.org\/(-\/package\/[^/]+\/dist-tags|pnpm)$|fonts\.(googleapis|gstatic)\.com\/)/.test(
    host + pathname,
  );

/** Tools would otherwise report to their makers, which is refused. */
export const QUIET_VARIABLES = {
  DO_NOT_TRACK: '1',
  NEXT_TELEMETRY_DISABLED: '1',
  NUXT_TELEMETRY_DISABLED: '1',
  ASTRO_TELEMETRY_DISABLED: '1',
  TURBO_TELEMETRY_DISABLED: '1',
  MASTRA_TELEMETRY_DISABLED: '1',
  LANGGRAPH_CLI_NO_ANALYTICS: '1',
  CHECKPOINT_DISABLE: '1',
  NO_UPDATE_NOTIFIER: '1',
  // So that the end of its output is there after a crash.
  PYTHONUNBUFFERED: '1',
};
