import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Project, REPOSITORY, run } from '../support/project';

const HEAD = `
  const { defineWorld, scenario } = require('agent-scenarios');
  const { realTools } = require('agent-scenarios/ai');
  const { postgresStore, sqliteStore } = require('agent-scenarios/stores');
  const inputSchema = require('zod').object({});`;

test("a real tool reaches msw and a mocked module, which keep their data in the world, and msw's passthrough is refused", async () => {
  const project = new Project({
    'mailer.js': `exports.send = () => { throw new Error('The real mailer ran.'); };`,
    'a.test.js': `${HEAD}
      jest.doMock('./mailer', () => ({ send: () => shop.current.state.mails.push(shop.current.newId('M')) }));
      const { http, HttpResponse, passthrough } = require('msw');
      const server = require('msw/node').setupServer(
        http.get('https://shop.invalid/hit', () => HttpResponse.json(++shop.current.state.hits)),
        http.get('https://shop.invalid/on', () => passthrough()),
      );
      beforeAll(() => server.listen());
      afterAll(() => server.close());
      const tools = {
        hit: { inputSchema, execute: () => fetch('https://shop.invalid/hit').then(require('./mailer').send) },
        on: { inputSchema, execute: () => fetch('https://shop.invalid/on').catch(() => 'It failed.') },
      };
      const shop = defineWorld({ state: { hits: 0, mails: [] }, tools: realTools(tools, { real: 'all' }) });
      const changes = { hits: { becomes: 1 }, mails: { created: [expect.stringMatching(/^M-/)] } };
      scenario('answered', { world: shop, runs: 5, agent: () => tools.hit.execute({}), expect: { changes } });
      scenario('passed on', { world: shop, agent: () => tools.on.execute({}), expect: { changes: {} } });`,
  });
  const { output } = await project.jest();
  expect(project.results().scenarios.map(({ name, status }) => `${name} ${status}`)).toEqual([
    'answered passed',
    'passed on failed',
  ]);
  expect(output).toContain('The tool on tried to reach shop.invalid');
});

test('an app that opens its own connection gets the store through a mock of the driver, in a Jest that ends', async () => {
  const project = new Project({
    'app.js': `
      const pool = new (require('pg').Pool)({ host: '127.0.0.1', port: 9 });
      const insert = new (require('better-sqlite3'))('app.db').prepare('insert into t default values');
      exports.execute = async () => [await pool.query('insert into t default values'), insert.run()].length;`,
    'a.test.js': `${HEAD}
      jest.doMock('pg', () => ({ ...jest.requireActual('pg'), Pool: jest.fn(() => pg.client) }));
      jest.doMock('better-sqlite3', () => jest.fn(() => lite.client));
      const pg = postgresStore({ setup: 'create table t (id serial primary key)' });
      const lite = sqliteStore({ setup: 'create table t (id integer primary key)' });
      const tools = { add: { inputSchema, execute: require('./app').execute } };
      const world = defineWorld({ stores: { pg, lite }, tools: realTools(tools, { real: 'all' }) });
      const added = { t: { created: [{ id: 1 }] } };
      // Shorter than PGlite's start, which is no part of a run.
      scenario('adds', { world, timeoutMs: 1500, agent: () => tools.add.execute({}), expect: { changes: { pg: added, lite: added } } });`,
  });
  const { code, output } = await project.jest();
  expect([code, output]).toEqual([0, expect.stringContaining('1/1 scenarios passed')]);
  expect(output).not.toContain('did not exit');
});

test('a missing driver gets one sentence', async () => {
  const project = new Project({
    'a.js': `const stores = require('agent-scenarios/stores');
      for (const name of process.argv.slice(2)) try { stores[name]({ setup: '' }).client; } catch ({ message }) { console.log(message); }`,
  });
  rmSync(project.path('../node_modules'));
  const dependencies = Object.keys(require('../../package.json').dependencies);
  for (const name of dependencies.map((each) => each.split('/')[0]!))
    symlinkSync(join(REPOSITORY, 'node_modules', name), project.path('node_modules', name));
  const messagesOf = async (...names: string[]) =>
    (await run(process.execPath, ['a.js', ...names], project.folder)).output;
  expect(await messagesOf('sqliteStore', 'postgresStore')).toBe(
    'sqliteStore() needs the package "better-sqlite3", so install it with: npm install --save-dev better-sqlite3\n' +
      'postgresStore() with no "url" needs the package "@electric-sql/pglite", so install it with: npm install --save-dev @electric-sql/pglite\n',
  );
  project.write({ 'node_modules/@electric-sql/pglite/index.js': '' });
  expect(await messagesOf('postgresStore')).toMatch(/^The client of postgresStore\(\) needs .* pg\n$/);
});
