import { existsSync } from 'node:fs';
import { basename, join, posix } from 'node:path';
import { findUp } from '../util/find-up';
import { shellWord } from '../util/text/shell';
import type { Manifest } from './init-app';
import type { AppFiles } from './init-files';

export type Server = { command: string; cwd: string; migrate?: string; todo?: string };

const FRAMEWORK = /^(next|nuxt|astro|@sveltejs\/kit|@(react-router|remix-run)\/dev|@tanstack\/react-start)$/;
/** As a dev dependency, one of these only serves the project's tests. */
const LIBRARY = /^(express|fastify|hono|koa|@nestjs\/core)$/;
const LOCKFILES = ['pnpm-lock.yaml', 'yarn.lock', 'bun.lock', 'bun.lockb', 'package-lock.json'];

export function nodeServer(
  root: string,
  { scripts = {}, dependencies, devDependencies }: Manifest,
): Server | undefined {
  const has = (pattern: RegExp, more = {}) =>
    Object.keys({ ...dependencies, ...more }).some((name) => pattern.test(name));
  const name = ['dev', 'start'].find((each) => scripts[each]);
  if (!name || !(has(FRAMEWORK, devDependencies) || has(LIBRARY))) return undefined;
  const manager = /^(pnpm|yarn|bun)/.exec(basename(findUp(LOCKFILES, root) ?? ''))?.[0] ?? 'npm';
  const command = `${manager} run ${name}`;
  // Further arguments go to a script's last command.
  const last = String(scripts[name]).replace(/^.*&&\s*/, '');
  const [, tool] =
    /^(?:npx |cross-env |\w+=\S* )*(next|nux[ti]|vite|astro|react-router|remix(?= vite))\b[^&|;]*$/.exec(last) ?? [];
  if (!tool) return { command, cwd: '.', todo: 'Check that this starts the app on the port in PORT.' };
  const readsPort = /^n/.test(tool) && !/ (-p|--port)|\bPORT=/.test(last);
  return { command: readsPort ? command : `${command}${manager === 'npm' ? ' --' : ''} --port $PORT`, cwd: '.' };
}

export function pythonServers({ root, find, read }: AppFiles): Server[] {
  const projects = find(/(^|\/)(pyproject\.toml|requirements\.txt|manage\.py)$/).map(posix.dirname);
  return find(/(?<!(^|\/)(test_\w*|conftest))\.py$/).flatMap((file): Server | [] => {
    const code = read(file);
    const [, name, kind] = /^(\w+)(?: *: *\w+)? *= *(?:\w+\.)?(FastAPI|Flask)\(/m.exec(code) ?? [];
    const [, factory] = /^def (create_app)\([^]*?\b(?:FastAPI|Flask)\(/m.exec(code) ?? [];
    const isDjango = basename(file) === 'manage.py' && code.includes('django');
    if (!name && !factory && !isDjango) return [];
    const cwd = projects.findLast((folder) => file.startsWith(`${folder}/`)) ?? '.';
    const has = (path: string) => [cwd, '.'].find((folder) => existsSync(join(root, folder, path)));
    const venv = has('.venv/bin/python');
    const manager = has('uv.lock') ? 'uv run ' : has('poetry.lock') ? 'poetry run ' : '';
    const python = venv ? posix.relative(cwd, `${venv}/.venv/bin/python`) : `${manager}python`;
    if (isDjango)
      return { command: `${python} manage.py runserver $PORT --noreload`, cwd, migrate: `${python} manage.py migrate` };
    const module = posix.relative(cwd, file).replace(/(\/__init__)?\.py$/, '');
    const app = shellWord(`${module.replaceAll('/', '.')}:${name ?? factory}`);
    const isFlask = kind ? kind === 'Flask' : !code.includes('FastAPI(');
    const flask = `${python} -m flask --app ${app}`;
    const start = isFlask ? `${flask} run` : `${python} -m uvicorn ${app}${name ? '' : ' --factory'}`;
    const alembic = has('alembic.ini') === cwd ? `${python} -m alembic upgrade head` : undefined;
    return {
      command: `${start} --port $PORT`,
      cwd,
      migrate: isFlask && has('migrations/alembic.ini') ? `${flask} db upgrade` : alembic,
    };
  });
}

/** The path of a chat route, by its file in a framework that has a file for each route. */
export const routeByFile = ({ find }: AppFiles) =>
  find(
    /^(src\/)?(app\/.*chat\/route|routes\/.*chat\/\+server|(pages|server)\/api\/(.*\/)?chat(\.post)?)\.[jt]s$/,
  )[0]?.replace(/^(src\/)?\w+|\/\([^/]*\)|(\/route|\/\+server|\.post)?\.[jt]s$/g, '');

/** The path of a chat route in code. A router may put a prefix before it. */
export const routeInCode = ({ find, read }: AppFiles) =>
  find(/\.(py|[cm]?[jt]s)$/)
    .map(
      (file) =>
        /\b(?:app|router|fastify|server|bp)\.(?:post|route)\(\s*['"](\/[\w/-]*chat[\w/-]*)['"]/.exec(read(file))?.[1],
    )
    .find(Boolean);
