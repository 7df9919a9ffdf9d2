import Database from 'better-sqlite3';
import { eq } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/better-sqlite3';
import { integer, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import fc from 'fast-check';
import { Kysely, SqliteDialect } from 'kysely';
import { sqliteStore } from '../../src/edge/stores';
import { SEED, testSqlStore } from './sql-store';
import { calling, seedError, sqlWorld } from './support';

const SETUP = `
    create table customers (id integer primary key autoincrement, name text not null);
    create table orders (id integer primary key, customer_id int references customers on delete cascade, status text default 'new');
    create table items (order_id int references orders on delete cascade, sku text, quantity int, primary key (order_id, sku)) without rowid;
    create table events (what text);
    create table kinds (code text primary key collate nocase, email text unique, big int, real real, doc json, bytes blob);
    create trigger lost after update on orders when new.status = 'lost' begin insert into events values ('lost'); end;
    insert into kinds (code, email) values ('a', 'a@example.com');
    ${SEED}`;
const db = sqliteStore({ setup: SETUP });

function query(sql: string, values: unknown[]) {
  const statement = db.client.prepare(sql);
  return statement.reader ? statement.all(...values) : void statement.run(...values);
}

testSqlStore(db, query);
const { definition, changesBy, run } = sqlWorld(db, query);

test('values stand in the state as JSON, and starting data takes the same forms', async () => {
  const row = { code: 'b', email: null, big: '9007199254740993', real: 1.5, doc: { a: [1] }, bytes: '\\x00ff' };
  const world = await definition.create();
  query(`insert into kinds values ('b', null, 9007199254740993, 1.5, '{"a":[1]}', x'00ff')`, []);
  expect(world.state.db.kinds.b).toEqual(row);
  await definition.create(({ db }: any) => void (db.kinds.b = row));
  expect(query(`select typeof(big) big, bytes from kinds where code = 'b'`, [])).toEqual([
    { big: 'integer', bytes: Buffer.from([0, 255]) },
  ]);
});

test('the row that REPLACE deletes is seen, although no trigger fires for it', async () => {
  expect(await changesBy(`replace into kinds (code, email) values ('z', 'a@example.com')`)).toEqual([
    expect.stringMatching(/^- db\/kinds\/a /),
    expect.stringMatching(/^\+ db\/kinds\/z /),
  ]);
});

test('a key that changes only its case leaves one row', async () => {
  expect(await changesBy(`update kinds set code = 'A'`)).toHaveLength(2);
});

test("a tool that lists the schema sees only the app's", async () => {
  await definition.create();
  expect(JSON.stringify(query('select * from sqlite_master', []))).not.toContain('agent_scenarios');
});

describe('what an app makes of the client as it loads', () => {
  const { client } = db;
  client.pragma('foreign_keys = ON');
  client.function('shout', (words: string) => words.toUpperCase());
  const statuses = client.prepare('select shout(status) from orders where id < 3').pluck();
  const setStatus = client.prepare('update orders set status = ? where id = ?');
  const setBoth = client.transaction((status: string, fail: boolean) => {
    for (const id of [1, 2]) setStatus.run(status, id);
    if (fail) throw new Error('No.');
  });
  const orders = sqliteTable('orders', { id: integer().primaryKey(), status: text() });
  const [orm, builder] = [drizzle(client), new Kysely<any>({ dialect: new SqliteDialect({ database: client }) })];

  test.each(['first', 'second'])('statements, functions and transactions reach the %s run', async (status) => {
    expect(await changesBy(() => expect(() => setBoth(status, true)).toThrow('No.'))).toEqual([]);
    expect(statuses.all()).toEqual(['PAID', 'PAID']);
    expect(await changesBy(() => setBoth.immediate(status, false))).toHaveLength(2);
    expect(statuses.all()).toEqual(Array(2).fill(status.toUpperCase()));
    expect(client).toBeInstanceOf(Database);
  });

  test('Drizzle', async () => {
    const work = () =>
      orm.transaction((tx) => {
        tx.update(orders).set({ status: 'x' }).where(eq(orders.id, 1)).run();
        expect(() => tx.transaction((inner) => (inner.delete(orders).run(), inner.rollback()))).toThrow();
      });
    expect(await changesBy(work)).toEqual(['~ db/orders/1/status  "paid" → "x"']);
    expect(orm.select().from(orders).get()).toEqual({ id: 1, status: 'x' });
  });

  test.each([1, 2])('Kysely, on order %i', async (id) => {
    const work = () =>
      builder
        .transaction()
        .execute((tx) => tx.updateTable('orders').set({ status: 'x' }).where('id', '=', id).execute());
    expect(await changesBy(work)).toEqual([`~ db/orders/${id}/status  "paid" → "x"`]);
  });
});

test('setup may be a function, in which the client that the app holds works too', async () => {
  const store: any = sqliteStore({
    setup: async (client) => (
      client.exec('create table t (id integer primary key)'),
      store.client.exec('insert into t values (4)')
    ),
  });
  expect((await sqlWorld(store, query).definition.create()).state).toEqual({ db: { t: { 4: { id: 4 } } } });
});

test.each([
  ['create tabel t (a)', 'The store "db" could not be set up: near "tabel": syntax error'],
  ['-- Nothing', 'It has no table'],
  ['create table t (a);\0 insert into t values (1)', 'holds a NUL character'],
  ['begin; create table t (a)', 'It left a transaction open'],
  [`attach ':memory:' as other`, 'It attaches other'],
  ['create table t (a text primary key); insert into t values (null), (null)', 'Two rows of t have the key "null"'],
  [
    'create table t as with recursive n(i) as (select 1 union all select i + 1 from n where i <= 500000) select i from n',
    'It has 500,001 rows, and the limit is 500,000',
  ],
])('a bad setup is refused: %#', async (setup, message) => {
  expect(await seedError(sqliteStore({ setup }))).toContain(message);
});

test('a large table is written to, checked and printed like a small one', async () => {
  const setup = `create table t (id integer primary key, n int);
    insert into t with recursive n(i) as (select 1 union all select i + 1 from n where i < 3000) select i, 0 from n`;
  const store = sqliteStore({ setup });
  const world = await sqlWorld(store, (sql) => void store.client.exec(sql)).definition.create();
  await world.tools.sql({ text: 'update t set n = 1 where id = 7; delete from t where id = 8' });
  await world.tools.sql({ text: 'insert into t values (4000, 2)' });
  expect(world).toHaveChangedOnly({ db: { t: { updated: { 7: { n: 1 } }, deleted: [8], created: [{ n: 2 }] } } });
  expect(world).not.toEndLike((state: any) => void (state.db.t[7].n = 1));
  const { t } = world.state.db;
  expect([Object.keys(t).length, 8 in t, t[4000].n, JSON.stringify(t).includes('"8"')]).toEqual([
    3000,
    false,
    2,
    false,
  ]);
  expect(() => (t[1] = {})).toThrow();
});

describe('no write is missed', () => {
  const after = (...scripts: string[]) => changesBy(() => scripts.forEach((script) => db.client.exec(script)));
  const DELETE = 'delete from kinds';
  const DELETED = [expect.stringMatching(/^- db\/kinds\/a /)];

  test.each([
    'pragma temp_store = memory',
    'drop trigger agent_scenarios_delete_3',
    'vacuum',
    'create temp table scratch as select 1',
  ])('after "%s"', async (statement) => expect(await after(statement, DELETE)).toEqual(DELETED));

  test('in a later call either', async () => {
    const world = await definition.create();
    for (const text of ['pragma temp_store = memory', DELETE]) await world.tools.sql({ text });
    expect(world.calls.map(({ changes }: any) => changes.length)).toEqual([0, 1]);
  });

  test("where the app's trigger keeps later ones from firing", async () => {
    const stop = 'create temp trigger %s after delete on main.kinds begin select raise(ignore); end';
    const triggers = [...'abcdefgh'].map((name) => stop.replace('%s', name));
    expect(await after(...triggers, DELETE)).toEqual(DELETED);
  });

  test('where a table is dropped, and made again as it was', async () => {
    const changes = await after('drop table events', 'create table events (what text)');
    expect(changes).toEqual(Array(3).fill(expect.stringMatching(/^- db\/events/)));
  });

  test('for any statements', async () => {
    const statement = fc.constantFrom(
      ...[
        'pragma temp_store = memory',
        'pragma temp_store = file',
        'pragma recursive_triggers = on',
        'analyze',
        'vacuum',
      ],
      ...[
        'begin',
        'commit',
        'rollback',
        'savepoint one',
        'rollback to one',
        DELETE,
        'delete from customers where id = 1',
      ],
      `update orders set status = 'lost'`,
      'update orders set id = id + 10',
      `update kinds set code = 'A'`,
      `replace into kinds (code, email) values ('z', 'a@example.com')`,
      `insert or fail into kinds (code) values ('q'), ('a')`,
      `insert into kinds (code) values ('r'), ('a')`,
      `insert into kinds (code) values ('a') on conflict do update set big = coalesce(big, 0) + 1`,
    );
    const sorted = (rows: unknown[]) => rows.map((row) => JSON.stringify(row)).sort();
    const property = fc.asyncProperty(
      fc.array(fc.array(statement, { maxLength: 5 }), { maxLength: 4 }),
      async (calls) => {
        const [world, plain] = [await definition.create(), new Database(':memory:').exec(SETUP)];
        const ended = (client: Database.Database, sql: string) => {
          try {
            return void client.exec(sql);
          } catch (error) {
            return String(error);
          }
        };
        for (const sql of calls.flatMap((statements) => [...statements, 'commit', 'read'])) {
          // SQLite refuses this where there are temporary objects, as our triggers are.
          if (plain.inTransaction && sql.includes('temp_store')) continue;
          if (sql !== 'read') expect(ended(db.client, sql)).toBe(ended(plain, sql));
          else
            for (const [name, rows] of Object.entries<object>(world.state.db))
              expect(sorted(Object.values(rows))).toEqual(sorted(plain.prepare(`select * from ${name}`).all()));
        }
        plain.close();
      },
    );
    await fc.assert(property, { seed: 19, numRuns: Number(process.env.PROPERTY_RUNS ?? 100) });
  });
});

test.each(['analyze', 'pragma optimize = 0x10002', 'vacuum'])('"%s" is no change', async (statement) => {
  expect((await run({ agent: calling(statement) })).text).toBe('');
});

test("the settings of setup's connection hold in each run, but for foreign keys, which a dump turns off", async () => {
  const store = sqliteStore({
    setup:
      'pragma foreign_keys = off; pragma recursive_triggers = on; pragma case_sensitive_like = on; create table t (a)',
  });
  const read = `select *, 'a' like 'A' from pragma_foreign_keys, pragma_recursive_triggers, pragma_reverse_unordered_selects`;
  for (const state of [undefined, { db: { t: [{ a: 1 }] } }]) {
    await sqlWorld(store, query).definition.create(state);
    expect(store.client.prepare(read).raw().get()).toEqual([1, 1, 0, 0]);
  }
});

test('a function that a run registers stays its own, and serves a run that registers none', async () => {
  const gate = () => {
    let open = () => {};
    return Object.assign(new Promise<void>((resolve) => (open = resolve)), { open: () => open() });
  };
  const registered = [gate(), gate()];
  async function agent({ number }: any) {
    if (number < 3) db.client.function('me', () => number);
    registered[number - 1]?.open();
    await Promise.all(registered);
    return db.client.prepare('select me()').pluck().get();
  }
  const { runs } = await run({ agent, runs: 3 });
  expect(runs.map(({ reply }) => reply)).toEqual([1, 2, expect.any(Number)]);
});
