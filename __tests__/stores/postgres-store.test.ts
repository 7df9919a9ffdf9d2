import { postgresStore } from '../../src/stores';
import { testPostgresStore } from './postgres';
import { calling, seedError, sqlWorld } from './support';

const { run, pool, query, definition } = testPostgresStore();

test.each([
  [
    "a query that waits for its own run's transaction",
    async () => {
      const client = await pool.connect();
      await client.query('begin');
      await query('select 1').catch(String);
    },
    'PGlite has only one connection',
  ],
  ['VACUUM', calling('vacuum'), 'In PGlite every statement runs in a transaction'],
  ['a cursor', async () => (await pool.connect()).query({ submit() {} }), 'a query cannot be a cursor or a stream'],
])('%s fails the run, with the remedy', async (_, agent, message) => {
  expect((await run({ agent })).text).toMatch(new RegExp(`${message}.*"url"`));
});

test('a run that is cut off in a transaction holds up no other, and leaves nothing', async () => {
  async function agent() {
    await (await pool.connect()).query('begin; delete from events');
    await new Promise(() => {});
  }
  expect((await run({ agent, timeoutMs: 100 })).text).toContain('timed out');
  await definition.create();
  expect(await query('select * from events')).toHaveLength(3);
});

test('a server that is not there is named, and its password is not', async () => {
  const message = await seedError(postgresStore({ setup: '', url: 'postgres://me:hunter2@127.0.0.1:9/app' }));
  expect(message).toMatch(/The server at 127.0.0.1:9 gave no connection \(.*ECONNREFUSED.*\). Start it/);
  expect(message).not.toContain('hunter2');
  expect(() => postgresStore({ setup: '', url: 'mysql://me:hunter2@127.0.0.1' })).toThrow(
    /^(?!.*hunter2).*must start with/,
  );
});

test('a refresh of a materialized view, which would be lost, fails the run once', async () => {
  const db = postgresStore({ setup: 'create table t (a int); create materialized view v as select * from t' });
  const { runs } = await sqlWorld(db, (text) => db.client.query(text)).run({
    agent: calling('refresh materialized view v'),
  });
  expect(runs[0]?.findings).toMatchObject([{ text: expect.stringContaining('cannot be refreshed during a run') }]);
}, 60_000);
