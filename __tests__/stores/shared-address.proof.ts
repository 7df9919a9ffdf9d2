import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { calling, Provider } from '../model/provider';
import { Project } from '../support/project';

jest.setTimeout(120_000);

const KINDS = {
  postgresStore: {
    id: 'uuid primary key default gen_random_uuid()',
    app: `const sql = require('postgres').default(process.env.DATABASE_URL);
      exports.query = async (text) => [...(await sql.unsafe(text))];`,
  },
  sqliteStore: {
    id: 'text primary key default (lower(hex(randomblob(16))))',
    app: `const db = new (require('better-sqlite3'))(process.env.DATABASE_URL);
      exports.query = async (text) => db.prepare(text).all();`,
  },
};

describe.each(Object.entries(KINDS))('%s', (kind, { id, app }) => {
  const HEAD = `const db = require('agent-scenarios/stores').${kind}({ env: 'DATABASE_URL', setup: 'create table notes (id ${id}, text text)' });
    const { query } = require('./app');
    const { defineWorld, openaiAgent, scenario } = require('agent-scenarios');
    const ADD = "insert into notes (text) values ('milk') returning id";
    const world = defineWorld({ stores: { db }, tools: (tool) => ({ add: tool({ run: () => query(ADD) }) }) });`;
  const OWN = { DATABASE_URL: 'the-developers-own' };

  test('a write outside any run fails the file, and however a file ends, the next has the old variable', async () => {
    const project = new Project({
      'app.js': app,
      'a.test.js': `${HEAD} test('seeds', async () => expect(await query(ADD)).toHaveLength(1), 60_000);`,
      'broken.test.js': `${HEAD} throw new Error('Broken');`,
      'b.test.js': `test('is as before', () => {
        const inChild = require('node:child_process').execSync('echo $DATABASE_URL', { encoding: 'utf8' });
        expect([process.env.DATABASE_URL, inChild.trim()]).toEqual(Array(2).fill('${OWN.DATABASE_URL}'));
      });`,
    });
    // Larger files run first.
    const { code, output } = await project.jest(['--preset', 'agent-scenarios', '--runInBand'], OWN);
    expect(output).toMatch(/FAIL .*a\.test[^]*written to outside any run, in notes[^]*FAIL .*broken[^]*PASS .*b\.test/);
    expect(code).toBe(1);
  });

  test('a recording replays with new ids, and nothing that is written has the address', async () => {
    const project = new Project({
      'app.js': app,
      'a.test.js': `${HEAD}
        require('node:fs').writeFileSync('address', process.env.DATABASE_URL);
        scenario('adds', { world, agent: openaiAgent({ model: 'm' }), request: 'Add', runs: 2, expect: { changes: { db: { notes: { created: [{ text: 'milk' }] } } } } });`,
    });
    const provider = new Provider();
    provider.handler = calling('add');
    await provider.start();
    const env = { OPENAI_BASE_URL: provider.url, OPENAI_API_KEY: 'no-key' };
    const recorded = await project.jest(undefined, { ...env, AGENT_SCENARIOS_MODE: 'record' });
    provider.stop();
    const replayed = await project.jest(undefined, { ...env, AGENT_SCENARIOS_MODE: 'replay' });
    for (const { code, output } of [recorded, replayed])
      expect([code, output]).toEqual([0, expect.stringContaining('1/1 scenarios passed')]);
    expect(JSON.stringify(project.results())).not.toContain(project.read('address'));
  });
});

describe('an app that is imported before the store', () => {
  test("never reaches the developer's PostgreSQL, from setup or a hook, although it hides the error", async () => {
    let heard = 0;
    const server = createServer((socket) => socket.on('data', () => (heard++, socket.destroy()))).listen(
      0,
      '127.0.0.1',
    );
    await once(server, 'listening');
    const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
    const file = (options: string, more = '') => `const { defineWorld } = require('agent-scenarios');
      const pool = new (require('pg').Pool)({ connectionString: process.env.DATABASE_URL });
      const wipe = () => pool.query('delete from notes').catch(String);
      const setup = (client) => wipe().then(() => client.query('create table notes ()'));
      const db = require('agent-scenarios/stores').postgresStore({ ${options} });
      const create = () => defineWorld({ stores: { db }, tools: () => ({}) }).create();
      ${more || "test('opens', create, 60_000)"}`;
    const project = new Project({
      'setup.test.js': file("setup, env: 'DATABASE_URL'"),
      'mocked.test.js': file('setup'),
      'hook.test.js': file("setup: '', env: 'DATABASE_URL'", "beforeAll(wipe); test('is idle', () => {});"),
    });
    const { output } = await project.jest(undefined, { DATABASE_URL: `postgres://me@${host}/dev` });
    server.close();
    expect(heard).toBe(0);
    expect(output).toContain('Test Suites: 3 failed');
    expect(output.split(/^FAIL /m).slice(1)).toEqual(Array(3).fill(expect.stringContaining(`server at ${host}`)));
  });

  test('fails its file on SQLite, unlike one that is imported after it, a child that writes, and an idle agent', async () => {
    const open = `const own = new (require('better-sqlite3'))(process.env.DATABASE_URL);`;
    const file = (before: string, after: string, run: string) => `${before}
      const db = require('agent-scenarios/stores').sqliteStore({ env: 'DATABASE_URL', setup: 'create table notes (a)' });
      ${after}
      const { defineWorld, scenario } = require('agent-scenarios');
      const world = defineWorld({ stores: { db }, tools: (tool) => ({ act: tool({ run() { ${run} } }) }) });
      scenario('acts', { world, agent: ({ world }) => ${run && 'world.tools.act() &&'} 'Done.', expect: { changes: 'any', reply: () => true } });`;
    const project = new Project({
      'child.js': `${open} own.exec('insert into notes values (1)');`,
      'early.test.js': file(open, '', "own.exec('select 1')"),
      'late.test.js': file('', open, "own.exec('select 1')"),
      'child.test.js': file('', '', "require('node:child_process').execSync('node child.js')"),
      'client.test.js': file('', '', "db.client.exec('select 1')"),
      'idle.test.js': file('', '', ''),
    });
    const { output } = await project.jest(undefined, { DATABASE_URL: 'dev.sqlite' });
    expect(output).toContain('early.test.js failed as a whole: Tools ran, and nothing read DATABASE_URL');
    expect(output).toContain('Test Suites: 1 failed, 4 passed');
  });
});
