import { postgresStore } from '../../src/edge/stores';
import { testPostgresStore } from './postgres';
import { calling, seedError, sqlWorld } from './support';

const { run, pool, query, definition } = testPostgresStore();

/** Two connections of one run. */
const two = async () => [await pool.connect(), await pool.connect()] as const;

test.each<[string, () => Promise<unknown>, string]>([
  [
    "a write that waits for its own run's transaction",
    async () => {
      const [one, other] = await two();
      await one.query('begin');
      await other.query('delete from events').catch(String);
      await one.query('commit');
    },
    'PGlite has only one connection',
  ],
  [
    'a statement that outlasts statement_timeout',
    () => query('set statement_timeout = 50').then(() => query('select pg_sleep(0.2)')),
    'took longer than its statement_timeout',
  ],
  ['COPY FROM STDIN', () => query('copy events from stdin').catch(String), 'cannot wait for the rows of COPY'],
  ...(
    [
      ['create temp table scratch (a int)', 'select * from scratch', 'the temporary table scratch'],
      ['prepare one as select 1', 'execute one', 'the prepared statement one'],
      ['select pg_advisory_lock(1)', 'select pg_try_advisory_lock(1)', 'an advisory lock'],
    ] as const
  ).map(([first, second, thing]): [string, () => Promise<unknown>, string] => [
    `${thing} of another connection`,
    async () => {
      const [one, other] = await two();
      await one.query(first);
      await other.query(second).catch(String);
    },
    `another has ${thing}`,
  ]),
])('%s fails the run, with the remedy', async (_, agent, message) => {
  expect((await run({ agent: () => agent().then(() => 'Done.') })).text).toMatch(new RegExp(`${message}[^]*"url"`));
  expect((await run({ agent: calling('select 1') })).text).toBe('');
});

test("a tool that lists the tables sees only the app's", async () => {
  await definition.create();
  const sql = `select * from pg_tables where schemaname not in ('pg_catalog', 'information_schema')`;
  expect(JSON.stringify(await query(sql))).not.toContain('agent_scenarios');
});

test('pgvector works, and an extension that PGlite lacks is named', async () => {
  const db = postgresStore({ setup: 'create extension vector; create table notes (id int primary key, at vector(2))' });
  const { changesBy } = sqlWorld(db, (text) => db.client.query(text));
  expect(await changesBy(`insert into notes values (1, '[1,2]')`)).toEqual(['+ db/notes/1  { id: 1, at: "[1,2]" }']);
  expect((await db.client.query(`select at <-> '[1,5]' as far from notes`)).rows).toEqual([{ far: 3 }]);
  expect(await seedError(postgresStore({ setup: 'create extension postgis' }))).toContain(
    'npm install --save-dev @electric-sql/pglite-postgis',
  );
  expect(await seedError(postgresStore({ setup: 'create extension timescaledb' }))).toMatch(
    /lacks.*timescaledb.*"url"/,
  );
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
