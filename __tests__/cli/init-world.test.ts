import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import type { Manifest } from '../../src/cli/init-app';
import { initWorld } from '../../src/cli/init-world';
import { writeAtomically } from '../../src/util/json/json-file';

const parent = mkdtempSync(join(tmpdir(), 'init-world-'));
afterAll(() => rmSync(parent, { recursive: true }));

type Files = Record<string, string>;
type Options = { from?: string; env: string | ((address: string) => object) };

function init(manifest: Manifest, files: Files = {}, isTest = (_: string) => false) {
  const root = mkdtempSync(join(parent, 'app-'));
  for (const [path, text] of Object.entries({ 'test/first.test.js': '', ...files }))
    writeAtomically(join(root, path), text);
  const write = jest.spyOn(process.stdout, 'write').mockReturnValue(true);
  initWorld(root, manifest, { file: join(root, 'test/first.test.js'), command: '', isTest });
  const told = write.mock.calls.join('');
  write.mockRestore();
  const file = join(root, 'scenarios/app-world.js');
  return { root, told, text: existsSync(file) ? readFileSync(file, 'utf8') : '' };
}

/** Runs the module against stand-ins that return their options. */
function worldOf(manifest: Manifest, files?: Files) {
  const store = (kind: string) => (options: Options) => ({
    kind,
    ...options,
    ...(typeof options.env === 'function' && { env: options.env('x://a') }),
  });
  const api = {
    defineWorld: Object,
    postgresStore: store('postgres'),
    sqliteStore: store('sqlite'),
    redisStore: store('redis'),
  };
  return runInNewContext(`${init(manifest, files).text}; exports.app`, { exports: {}, require: () => api });
}

const app = (name: string, dev: string): Manifest => ({ dependencies: { [name]: '1' }, scripts: { dev } });
const next = app('next', 'next dev');
const SQL = 'create table a (id int);';
const FASTAPI = 'from fastapi import FastAPI\r\napi: FastAPI = FastAPI()\r\n';
const POSTGRES = { '.env.example': 'DATABASE_URL=postgres://u:sample-secret@h/d' };

test.each<[Manifest, Files, string, string?]>([
  [next, { 'pnpm-lock.yaml': '' }, 'pnpm run dev'],
  [app('next', 'prisma generate && next dev -p 3001'), {}, 'npm run dev -- --port $PORT'],
  [app('@sveltejs/kit', 'vite dev'), { 'yarn.lock': '' }, 'yarn run dev --port $PORT'],
  [app('nuxt', 'nuxt dev'), { 'bun.lock': '' }, 'bun run dev'],
  [{ dependencies: { express: '5' }, scripts: { start: 'node .' } }, {}, 'npm run start'],
  [
    next,
    { 'api/pyproject.toml': '', 'api/uv.lock': '', 'api/app/main.py': FASTAPI },
    'uv run python -m uvicorn app.main:api --port $PORT',
    'api',
  ],
  [next, { 'main.py': FASTAPI, 'app/api/chat/route.ts': '' }, 'npm run dev'],
  [
    {},
    { 'main.py': FASTAPI, 'alembic.ini': '', ...POSTGRES },
    'python -m alembic upgrade head && python -m uvicorn main:api --port $PORT',
  ],
  [
    {},
    { 'web/__init__.py': 'def create_app():\n  return Flask(__name__)', 'poetry.lock': '' },
    'poetry run python -m flask --app web:create_app run --port $PORT',
  ],
  [
    {},
    { 'site/manage.py': 'import django', '.venv/bin/python': '', ...POSTGRES },
    '../.venv/bin/python manage.py migrate && ../.venv/bin/python manage.py runserver $PORT --noreload',
    'site',
  ],
  // With no store, nothing is migrated.
  [{}, { 'manage.py': 'import django' }, 'python manage.py runserver $PORT --noreload'],
  [{}, { "it's/requirements.txt": '', "it's/a b.py": FASTAPI }, "python -m uvicorn 'a b:api' --port $PORT", "it's"],
])('the command is found, in case %#', (manifest, files, command, cwd = undefined) => {
  expect(worldOf(manifest, files).server).toEqual({ command, cwd });
});

const prisma = (provider: string) => ({
  'prisma/schema.prisma': `generator client {\n provider = "prisma-client-js"\n}\ndatasource db {\n provider = "${provider}"\n // url = env("OLD")\n url = env("MAIN")\n}`,
  'prisma/migrations/migration_lock.toml': '',
  'prisma/migrations/1_a/migration.sql': SQL,
});
const drizzle = {
  'drizzle.config.ts': 'const dialect = "postgresql";\nconst url = process.env.MAIN!;',
  'db/out/meta/_journal.json': '{"entries":[{"tag":"a"}]}',
  'db/out/a.sql': SQL,
};
const postgres = { kind: 'postgres', env: 'DATABASE_URL' };

test.each<[string, Files, object]>([
  ['Drizzle', drizzle, { db: { kind: 'postgres', from: 'db/out', env: 'MAIN' } }],
  ['Prisma', prisma('sqlite'), { db: { kind: 'sqlite', from: 'prisma/migrations', env: { MAIN: 'file:x://a' } } }],
  [
    "Prisma's directUrl",
    { 'schema.prisma': 'datasource db {\n provider = "postgresql"\n url = env("MAIN")\n directUrl = env("DIRECT")\n}' },
    { db: { kind: 'postgres', env: { MAIN: 'x://a', DIRECT: 'x://a' } } },
  ],
  ['MySQL', prisma('mysql'), {}],
  [
    'Supabase',
    { ...POSTGRES, 'supabase/migrations/1_a.sql': SQL },
    { db: { ...postgres, from: 'supabase/migrations' } },
  ],
  [
    'migrations that "from" refuses',
    { ...POSTGRES, 'migrations/1_a.sql': SQL, 'migrations/2_b.js': '' },
    { db: postgres },
  ],
  [
    'two folders of migrations',
    { ...POSTGRES, 'a/migrations/1.sql': SQL, 'b/migrations/1.sql': SQL },
    { db: postgres },
  ],
  [
    'a driver',
    { '.env.sample': 'DB=postgresql+asyncpg://h' },
    { db: { kind: 'postgres', env: { DB: 'postgresql+asyncpg://a' } } },
  ],
  [
    'SQLAlchemy',
    { 'env.example': 'DB_URL=sqlite:///a.db' },
    { db: { kind: 'sqlite', env: { DB_URL: 'sqlite:///x://a' } } },
  ],
  [
    'a sample from Windows',
    { '.env.example': '\uFEFFexport DATABASE_URL="postgres://h"\r\n# OLD=redis://h\r\nREDIS_URL=\r\n' },
    { db: postgres, cache: { kind: 'redis', env: 'REDIS_URL' } },
  ],
  [
    'a database of no known kind',
    { '.env.example': 'DATABASE_URL=\nUPSTASH_REDIS_REST_URL=\nTEST_DB=postgres://h' },
    {},
  ],
  ['a real .env', { '.env': POSTGRES['.env.example'], '.env.local': 'REDIS_URL=redis://h' }, {}],
])('the stores are right for %s', (_, files, stores) => {
  expect(worldOf(next, files).stores).toEqual(stores);
});

test('what is not found is a comment, and no value is copied', () => {
  const { text, told } = init(app('next', 'concurrently "next dev" "tsx worker"'), POSTGRES);
  expect(text).toMatch(/TODO: Check that this starts the app[^]*TODO: No single folder/);
  expect(told).toContain('@electric-sql/pglite');
  expect(text + told).not.toContain('sample-secret');
});

test.each([
  ['src/app/(chat)/api/chat/route.ts', '', '/api/chat'],
  ['src/routes/api/chat/+server.ts', '', '/api/chat'],
  ['server/api/chat.post.ts', '', '/api/chat'],
  ['index.js', 'app.post("/v1/chat", answer)', '/v1/chat'],
  ['index.js', '', '/YOUR/ROUTE'],
])('the example has the route in %s', (file, text, path) => {
  const { told } = init(next, { [file]: text });
  expect(told).toContain(`server.fetch('${path}'`);
  expect(told).toContain("require('../scenarios/app-world.js')");
});

test('a project that is no server gets no world', () => {
  const manifest = { devDependencies: { express: '5', vite: '7' }, scripts: { dev: 'vite' } };
  expect(init(manifest, { 'tests/main.py': FASTAPI, 'test_a.py': FASTAPI })).toMatchObject({ text: '', told: '' });
});

test('a world that exists is left as it is', () => {
  expect(init(next, { 'scenarios/app-world.js': 'mine' })).toMatchObject({
    text: 'mine',
    told: expect.stringContaining('is left as it is'),
  });
});

test('the world is not left where the runner takes it for a test', () => {
  const { root, text } = init(next, {}, (file) => file.includes('scenarios'));
  expect([text, existsSync(join(root, 'app-world.js'))]).toEqual(['', true]);
  expect(init(next, {}, () => true)).toMatchObject({ text: '', told: expect.stringContaining('defineWorld({') });
});

test('the world is an ES module where the first scenario is', () => {
  expect(init(next, { 'test/first.test.js': "import 'a';" }).text).toMatch(
    /^import \{ defineWorld \}[^]*export const app/,
  );
});
