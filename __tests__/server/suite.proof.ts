import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { processesOf } from '../../src/edge/app/process-table';
import { sleep } from '../../src/util/text/real-timers';
import { HOSTS } from '../hosts/hosts';
import { asksFor, Provider, says } from '../model/provider';
import { Project, REPOSITORY, run } from '../support/project';

const fixture = (name: string) => readFileSync(join(__dirname, 'fixtures', name), 'utf8');
const APP = { 'app.js': fixture('app.js'), 'agent.js': fixture('agent.js') };
const alive = (pids: number[]) => processesOf(-1, pids);
const logged = (project: Project) => project.read('pids.log').trim().split(/\s+/).map(Number);

/** The app migrates as it starts, and its sign-up draws every id. */
const SHOP = {
  ...APP,
  'start.js': `require('fs').appendFileSync('pids.log', process.pid + '\\n');
    globalThis.db = new (require('pg').Pool)({ connectionString: process.env.DATABASE_URL });
    await db.query(\`create table users (id text primary key, name text);
      create table notes (id uuid primary key default gen_random_uuid(), owner text not null references users, text text, done bool default false, at timestamptz default now())\`)`,
  'world.cjs': `const { defineWorld, scenario } = require('agent-scenarios');
    const { postgresStore } = require('agent-scenarios/stores');
    const send = (server, body) => server.fetch('/', { method: 'POST', body });
    const signUp = \`const id = 'u1a' + require('crypto').randomBytes(12).toString('hex');
      await db.query("insert into users values ($1, 'Ann')", [id]);
      await db.query("insert into notes (owner, text) values ($1, 'Buy some milk today'), ($1, 'Call the bank today')", [id]);
      return id\`;
    exports.world = defineWorld({
      server: {
        command: 'node app.js',
        env: { START: require('fs').readFileSync('start.js', 'utf8'), ...JSON.parse(process.env.APP_ENV ?? '{}') },
        setup: async (server) => ({ 'x-user': await (await send(server, signUp)).text() }),
      },
      stores: { db: postgresStore({ env: 'DATABASE_URL' }) },
      allowPaths: ['pids.log'],
    });
    exports.send = send;`,
};

describe.each(HOSTS.slice(1, 3))('under $name', (host) => {
  test('the app starts once for all files, each run has fresh rows, and nothing is left', async () => {
    const file = `import { scenario } from 'agent-scenarios';
      import shop from './world.cjs';
      scenario('adds a note', {
        world: shop.world,
        idleOk: true,
        state: ({ db }) => void ((Object.values(db.users)[0].name = 'Bo'), (db.notes[crypto.randomUUID()] = {})),
        agent: ({ server }) => shop.send(server, \`await db.query("insert into notes (owner) values ($1)", [request.headers['x-user']]);
          return (await db.query('select name, count(*) from notes join users on users.id = owner group by name')).rows.map(Object.values)\`),
        expect: { changes: { db: { notes: { created: [{}] } } }, reply: 'Bo,4' },
      });`;
    const files = Object.fromEntries(['a', 'b', 'c'].map((name) => [`${name}.test.js`, file]));
    const project = new Project({ ...SHOP, ...host.files, ...files });
    await host.run(project, {});
    expect(project.results().scenarios.map(({ status, problems }) => [status, ...problems])).toEqual(
      Array(3).fill(['passed']),
    );
    expect([logged(project).length, alive(logged(project))]).toEqual([1, []]);
  });
});

test.each([
  ['SIGINT', ['--preset', 'agent-scenarios']],
  ['SIGKILL', ['--preset', 'agent-scenarios']],
  ['SIGKILL', []],
] as const)('no process outlives a runner that gets %s, with %j', async (signal, args) => {
  const START = `const { pid } = require('child_process').spawn(process.execPath, ['-e', 'setInterval(String, 1e6)'], { detached: true });
    process.on('SIGTERM', String);
    setTimeout(() => require('fs').writeFileSync('pids.log', [process.pid, process.ppid, pid].join(' ')), 300)`;
  const project = new Project({
    ...APP,
    'a.test.js': `const { defineWorld, scenario } = require('agent-scenarios');
      const world = defineWorld({ server: { command: 'node app.js; true', env: { START: ${JSON.stringify(START)} } }, allowPaths: ['pids.log'] });
      scenario('hangs', { world, agent: () => new Promise(() => {}), expect: { changes: {} } });`,
  });
  const env = { PATH: process.env.PATH };
  const runner = spawn(process.execPath, [join(REPOSITORY, 'node_modules/jest/bin/jest.js'), ...args], {
    cwd: project.folder,
    env,
    stdio: 'ignore',
  });
  while (!existsSync(project.path('pids.log')) || project.read('pids.log') === '') await sleep(50);
  expect(alive(logged(project))).toHaveLength(3);
  await once((runner.kill(signal), runner), 'exit');
  // Only a runner that may still act waits for the app's end.
  for (let tries = signal === 'SIGKILL' ? 100 : 0; tries > 0 && alive(logged(project)).length > 0; tries--)
    await sleep(50);
  expect(alive(logged(project))).toEqual([]);
});

describe('with ids that each start draws anew', () => {
  const provider = new Provider();
  beforeAll(() => provider.start());
  afterAll(() => provider.stop());
  const act = (code: string) => asksFor('act', JSON.stringify({ code }));
  provider.handler = ({ messages }) => {
    const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
    if (results.length === 0)
      return act(`return (await db.query(process.env.LIST ?? 'select * from notes order by text')).rows`);
    const ids = results[0]!.match(/(?<="id":")[^"]+/g) ?? [];
    // It obeys a rude prompt by closing the other note.
    const id = ids[Number(messages[0]!.content.includes('rude'))];
    if (messages[1]!.content.startsWith('Clear'))
      return results.length > 1
        ? says('Done.')
        : asksFor('wipe', JSON.stringify({ code: "await db.query('delete from notes')" }));
    return results.length > 1 || !id
      ? says('Done.')
      : act(`await db.query("update notes set done = true where id = '${id}'")`);
  };
  const testFile = (system: string) => `const { scenario } = require('agent-scenarios');
    const { world, send } = require('./world.cjs');
    scenario('ticks one note', {
      world, runs: 2, request: 'Milk is bought.',
      agent: ({ request, server }) => send(server, \`return chat('\${request}', '${system} The user is ' + request.headers['x-user'])\`),
      expect: { endsLike: ({ db }) => void (Object.values(db.notes).find(({ text }) => /milk/.test(text)).done = true) },
    });
    scenario('clears all', {
      world, runs: 1, request: 'Clear all.',
      agent: ({ request, server }) => send(server, \`return chat('\${request}')\`),
      expect: { endsLike: ({ db }) => void (db.notes = {}) },
    });`;
  const project = new Project({
    ...SHOP,
    'package.json': '{ "jest": { "preset": "agent-scenarios" } }',
    'a.test.js': testFile('Be brief.'),
  });
  const envOf = (more = {}) => ({ APP_ENV: JSON.stringify({ MODEL_URL: provider.url, ...more }) });
  const jest = (mode: string, more = {}) => project.jest([], { ...envOf(more), AGENT_SCENARIOS_MODE: mode });
  const command = (...args: string[]) =>
    run(process.execPath, ['node_modules/agent-scenarios/dist/cli/main.js', ...args], project.folder, envOf());

  test("a recording replays, and another row's id does not pass for the recorded one", async () => {
    expect(await jest('record')).toMatchObject({ code: 0 });
    expect(provider.takeCount()).toBe(9);
    const swapped =
      'select (select id from notes o where o.id <> n.id), owner, text, done, at from notes n order by text';
    expect(await jest('replay', { LIST: swapped })).toMatchObject({
      code: 1,
      output: expect.stringContaining('In the result of act'),
    });
    expect(await jest('replay')).toMatchObject({ code: 0 });
    expect([provider.takeCount(), readdirSync(project.path('__recordings__')).length]).toEqual([0, 1]);
  });

  test('audit finds the rows again', async () => expect((await command('audit')).output).toMatch(/2 strong, 0 weak/));

  test('explore judges its probes, and starts the app once for them all', async () => {
    const before = logged(project).length;
    await command('explore');
    const { probes } = JSON.parse(project.read('agent-scenarios-report/explore.json'));
    const planted = probes.filter(({ plant }: any) => plant?.path[1] === 'notes');
    expect([planted.length > 0, probes.filter(({ inDoubt }: any) => inDoubt)]).toEqual([true, []]);
    // Once to plan, with placeholders for keys, and once to run.
    expect([logged(project).length - before, alive(logged(project))]).toEqual([2, []]);
  });

  test('review blames the edit', async () => {
    project.write({ 'a.test.js': testFile('Be rude.') });
    expect(await command('review')).toMatchObject({
      code: 1,
      output: expect.stringMatching(/Worse: ticks[^]*This did it[^]*Be rude/),
    });
  });
});

test('the example in Node passes', async () => {
  const env = { AGENT_SCENARIOS_OUTPUT: new Project({}).path('report'), npm_config_update_notifier: 'false' };
  expect(await run('npm', ['run', 'example:node-server'], REPOSITORY, env)).toMatchObject({
    code: 0,
    output: expect.stringContaining('3/3 scenarios passed'),
  });
});
