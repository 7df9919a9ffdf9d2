import { eq } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/node-postgres';
import { integer, pgTable, text } from 'drizzle-orm/pg-core';
import { Kysely, PostgresDialect } from 'kysely';
import { DatabaseError, Pool } from 'pg';
import { postgresStore } from '../../src/edge/stores';
import { testSessions } from './postgres-sessions';
import { SEED, testSqlStore } from './sql-store';
import { calling, seedError, sqlWorld } from './support';

const SETUP = `\uFEFF
  create extension citext;
  create table customers (id serial primary key, name text not null);
  create table orders (id int primary key, customer_id int references customers on delete cascade, status text default 'new');
  create table items (order_id int references orders on delete cascade, sku text, quantity int, primary key (order_id, sku));
  create table events (what text);
  create function note() returns trigger language plpgsql as $$ begin insert into events values ('lost'); return null; end $$;
  create trigger lost after update on orders for each row when (new.status = 'lost') execute function note();
  create schema billing;
  create type mood as enum ('calm', 'cross');
  create table billing."Kinds" (
    id bigint generated always as identity primary key, at timestamptz, plain timestamp, day date, price numeric(30, 2),
    big bigint, bigs bigint[], doc jsonb, raw json, bytes bytea, mood mood, code char(3), email citext,
    "old" int, twice int generated always as ("old" * 2) stored);
  create table seats (id int primary key deferrable, who text, order_id int references orders deferrable initially deferred);
  insert into seats values (1, 'Ann'), (2, 'Bo');
  create table logs (id int, year int, primary key (id, year)) partition by list (year);
  create table logs_1 partition of logs for values in (1);
  create table logs_2 partition of logs for values in (2);
  insert into logs values (1, 1);
  create policy own on seats using (who = 'Ann');
  create view taken as select id from seats;
  create function seat_count() returns int language sql as 'select 2';
  create materialized view totals as select count(*) from seats;
  create table secrets (id int primary key, tenant text);
  insert into secrets values (1, 'a'), (2, 'b');
  alter table secrets enable row level security, force row level security;
  create policy by_tenant on secrets using (tenant = current_setting('app.tenant', true));
  create function enter(tenant text) returns text language sql as $$ select set_config('app.' || 'tenant', tenant, false) $$;
  alter database app set timezone = 'Europe/Paris';
  ${SEED}
  select set_config('search_path', '', false);`;

/** What holds of PGlite and of a server alike. */
export function testPostgresStore(url?: string) {
  const db = postgresStore({ setup: SETUP, url });
  const pool = db.client;
  const query = async (sql: string, values: unknown[] = []) => (await pool.query(sql, values)).rows;
  const parts = sqlWorld(db, query);
  const { definition, changesBy } = parts;
  testSqlStore(db, query);
  testSessions(pool, parts);

  test.each([
    'drop policy own on seats',
    'alter policy own on seats using (true)',
    'alter table seats enable row level security',
    'grant delete on orders to public',
    'grant update (status) on orders to public',
    'create or replace view taken as select id from seats where false',
    'drop function seat_count',
    `create or replace function seat_count() returns int language sql as 'select 3'`,
    `alter table orders alter status set default 'paid'`,
    `alter type mood rename value 'calm' to 'glad'`,
    'create domain amount as int',
    'create schema another',
    'create index on orders (status)',
    'alter sequence customers_id_seq increment 5',
    `do $$ begin execute 'drop view taken'; end $$`,
  ])('"%s" fails the run', async (statement) => {
    expect((await parts.run({ agent: calling(statement) })).text).toContain('schema was changed');
  });

  test.each([
    'analyze orders',
    'vacuum full orders',
    'refresh materialized view totals',
    'create temp table scratch (id serial primary key check (id > 0))',
    `create or replace function seat_count() returns int language sql as 'select 2'`,
  ])('"%s" changes no schema', async (statement) => {
    expect((await parts.run({ agent: calling(statement) })).text).toBe('');
  });

  const ROW = {
    id: 1,
    at: '2024-05-01T08:00:00.123456Z',
    plain: '2024-05-01T10:00:00.000Z',
    day: '2024-05-01',
    price: '12345678901234567890.50',
    big: '9007199254740993',
    bigs: [1, '9007199254740993'],
    doc: { a: ["it's", '\\'] },
    raw: [1],
    bytes: '\\x00ff',
    mood: 'calm',
    code: 'abc',
    email: 'A@example.com',
    old: 2,
    twice: 4,
  };

  test("values stand in the state as JSON, whatever the session has set, and reach the app as the driver's", async () => {
    const world = await definition.create();
    await query(`set timezone = 'Asia/Tokyo'`);
    await query(
      `insert into billing."Kinds" values (default, '2024-05-01 10:00:00.123456+02', '2024-05-01 10:00', '2024-05-01', $1, $2, $3, $4, '[ 1 ]', $5, 'calm', 'abc', $6, 2)`,
      [ROW.price, ROW.big, ROW.bigs, ROW.doc, Buffer.from([0, 255]), ROW.email],
    );
    expect(world.state.db['billing.Kinds']).toEqual({ 1: ROW });
    const [row] = await query(
      `select *, raw::text, at::text as local from billing."Kinds" where email = 'a@example.com'`,
    );
    expect(row).toMatchObject({
      id: '1',
      price: ROW.price,
      doc: ROW.doc,
      raw: '[ 1 ]',
      bytes: Buffer.from([0, 255]),
      twice: 4,
    });
    expect(row.at).toBeInstanceOf(Date);
    expect(row.local).toBe('2024-05-01 17:00:00.123456+09');
    await definition.create();
    expect(await query('show timezone')).not.toEqual([{ TimeZone: 'Asia/Tokyo' }]);
  });

  test('starting data takes the same forms', async () => {
    const { state } = await definition.create(({ db }: any) => void (db['billing.Kinds'][1] = ROW));
    expect(state.db['billing.Kinds']).toEqual({ 1: ROW });
  });

  test('TRUNCATE deletes each row, and may restart the ids', async () => {
    const changes = await changesBy('truncate customers, events, logs restart identity cascade');
    expect(changes.filter((line) => line.startsWith('- '))).toHaveLength(13);
    expect(await query(`insert into customers (name) values ('Cy') returning id`)).toEqual([{ id: 1 }]);
    await definition.create();
    expect(await query(`insert into customers (name) values ('Cy') returning id`)).toEqual([{ id: 3 }]);
  });

  test('swapped keys, and a row that moves to another partition', async () => {
    expect(await changesBy('update seats set id = 3 - id')).toEqual([
      '~ db/seats/1/who  "Ann" → "Bo"',
      '~ db/seats/2/who  "Bo" → "Ann"',
    ]);
    expect(await changesBy('update logs set year = 2')).toEqual([
      expect.stringMatching('- db/logs/1,1'),
      expect.stringMatching('\\+ db/logs/1,2'),
    ]);
    expect(await query('select * from logs_2')).toHaveLength(1);
  });

  test('a deferred constraint is checked at the commit, and a failed transaction rolls back', async () => {
    const world = await definition.create();
    const client = await pool.connect();
    await client.query('begin isolation level serializable');
    await client.query(`update seats set order_id = 99`);
    await expect(client.query('commit')).rejects.toBeInstanceOf(DatabaseError);
    await client.query('begin; delete from events');
    await expect(client.query('select 1 / 0')).rejects.toMatchObject({ code: '22012' });
    expect(await client.query('commit')).toMatchObject({ command: 'ROLLBACK' });
    await client.query('start transaction read only');
    await expect(client.query('delete from events')).rejects.toMatchObject({ code: '25006' });
    await client.query('rollback');
    client.release();
    expect(world).toBeUnchanged();
  });

  test('words in texts and comments do not end a transaction', async () => {
    const script = `begin; insert into events values ('; commit;'), ($a$; commit; $a$), (E'\\'; commit;'); -- ; commit;
      /* ; commit; */ rollback; insert into events values ('kept')`;
    expect(await changesBy(script)).toEqual(['+ db/events/3  { what: "kept" }']);
  });

  test('transactions of one run that overlap both commit, and each has its own now()', async () => {
    async function insert(what: string) {
      const client = await pool.connect();
      await client.query('begin');
      await client.query('insert into events values ($1)', [what]);
      await client.query('commit');
      client.release();
    }
    expect(await changesBy(() => Promise.all(['a', 'b', 'c'].map(insert)))).toHaveLength(3);
    const now = () => query('select now()::text, pg_sleep(0.002)');
    expect(await now()).not.toEqual(await now());
  });

  test('the client is a Pool, with callbacks, listeners and an end() that harms no other run', async () => {
    await definition.create();
    expect(pool).toBeInstanceOf(Pool);
    pool.once('connect', (client) => void client.query('set search_path = billing'));
    await pool.end();
    const rows = await new Promise((resolve) =>
      pool.query('select * from "Kinds"', (error, result) => resolve(error ?? result.rows)),
    );
    expect(rows).toEqual([]);
  });

  const orders = pgTable('orders', { id: integer().primaryKey(), status: text() });
  const [orm, builder] = [drizzle(pool), new Kysely<any>({ dialect: new PostgresDialect({ pool }) })];
  const prepared = orm.select().from(orders).where(eq(orders.id, 1)).prepare('first_order');

  test.each(['x', 'y'])('Drizzle, made once, sets %s', async (status) => {
    const work = () =>
      orm.transaction(
        async (tx) => {
          await tx.update(orders).set({ status }).where(eq(orders.id, 1));
          await tx
            .transaction(async (inner) => (await inner.delete(orders).where(eq(orders.id, 2)), inner.rollback()))
            .catch(String);
        },
        { isolationLevel: 'repeatable read' },
      );
    expect(await changesBy(work)).toEqual([`~ db/orders/1/status  "paid" → "${status}"`]);
    expect(await prepared.execute()).toEqual([{ id: 1, status }]);
  });

  test.each([1, 2])('Kysely, made once, on order %i', async (id) => {
    const work = () =>
      builder
        .transaction()
        .execute((tx) => tx.updateTable('orders').set({ status: 'x' }).where('id', '=', id).execute());
    expect(await changesBy(work)).toEqual([`~ db/orders/${id}/status  "paid" → "x"`]);
  });

  test('bad SQL in setup is refused with its line', async () => {
    expect(await seedError(postgresStore({ url, setup: 'create table a (id int);\r\ncreate tabel b (id int);' }))).toBe(
      'The store "db" could not be set up: syntax error at or near "tabel", in line 2 of "setup": "create tabel b (id int);".',
    );
  });

  test('setup may be a function, and a store past its size is refused', async () => {
    const setup = (client: Pool) => client.query('create table t as select generate_series(1, 500001)');
    expect(await seedError(postgresStore({ url, setup }))).toContain('It has 500,001 rows, and the limit is 500,000');
  });

  return { ...parts, pool, query };
}
