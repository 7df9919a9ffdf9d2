import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { sql as drizzleSql } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/postgres-js';
import knex from 'knex';
import { Kysely, PostgresDialect } from 'kysely';
import { Client, Pool } from 'pg';
import postgres from 'postgres';
import { defineWorld } from '../../src/index';
import { postgresStore } from '../../src/edge/stores';
import { sqlWorld, startOf } from './support';

const SETUP = `
  create table orders (id int primary key, status text);
  create table notes (id uuid primary key default gen_random_uuid(), text text);
  create schema billing;
  create table billing.invoices (id int primary key);
  insert into orders values (1, 'paid'), (2, 'paid');`;
const RETURN = `update orders set status = 'returned' where id = 1`;
const RETURNED = { db: { orders: { updated: { 1: { status: 'returned' } } } } };

/** An app that opens its own connections as it loads. */
export function testPostgresEnv(url?: string): void {
  const db = postgresStore({ setup: SETUP, env: 'TEST_DATABASE_URL', url });
  const address = process.env.TEST_DATABASE_URL!;
  const sql = postgres(address);
  const pool = new Pool({ connectionString: address });
  const single = new Client(address);
  const loaded = single.connect().then(() => single.query('set search_path = billing, public'));
  const builder = knex({ client: 'pg', connection: address, searchPath: ['billing', 'public'], log: { warn() {} } });
  const kysely = new Kysely<any>({ dialect: new PostgresDialect({ pool }) });
  const { definition, act, run } = sqlWorld(db, async (text) => [...(await sql.unsafe(text))]);
  const acting = (work: () => unknown, spec: object = {}) => {
    act.run = work;
    return run({ agent: ({ world }: any) => world.tools.act(), ...spec });
  };
  // The documentation of pg advises this.
  pool.on('error', () => process.exit(1));
  beforeAll(() => loaded);
  afterAll(() => builder.destroy());

  const CHILD = `const client = new (require('pg').Client)(process.argv[1] ?? process.env.TEST_DATABASE_URL);
    client.connect().then(() => client.query("${RETURN}")).then(() => client.end())`;

  test.each<[string, () => unknown]>([
    ['postgres.js', () => sql`update orders set status = ${'returned'} where id = ${1} and status = 'paid'`],
    [
      'its transactions',
      () => sql.begin((tx) => [tx`select 1`, tx`update orders set status = ${'returned'} where id = 1`]),
    ],
    ['Drizzle on it', () => drizzle(sql).transaction((tx) => tx.execute(drizzleSql.raw(RETURN)))],
    ['pg', () => pool.query({ name: 'return', text: RETURN })],
    ['one client of pg, set up as it loaded', () => single.query(`table invoices; ${RETURN}`)],
    ['Kysely', () => kysely.updateTable('orders').set({ status: 'returned' }).where('id', '=', 1).execute()],
    ['Knex, which sets up each connection', () => builder('invoices').then(() => builder.raw(RETURN))],
    [
      'many at once',
      () => Promise.all([...Array.from({ length: 20 }, (_, at) => sql`select ${at}::int`), sql.unsafe(RETURN)]),
    ],
    ['a child that is waited for', () => void execFileSync(process.execPath, ['-e', CHILD])],
    ["a child with the run's own address", () => void execFileSync(process.execPath, ['-e', CHILD, db.url])],
    ['a statement that the tool does not await', () => void sql.unsafe(RETURN).execute()],
  ])('%s reaches each run in turn', async (_, work) => {
    const { text, runs } = await acting(work, { runs: 3, expect: { changes: RETURNED } });
    expect(text).toBe('');
    expect(runs.map(({ changes }) => changes[0]?.calls)).toEqual([[1], [1], [1]]);
  });

  test('runs take turns, over scenarios too, and waiting is not their time', async () => {
    let [active, most] = [0, 0];
    async function agent({ number }: any) {
      most = Math.max(most, ++active);
      await sql`insert into orders values (3, ${`${number}`})`;
      await sleep(300);
      expect([...(await sql`select status from orders where id = 3`)]).toEqual([{ status: `${number}` }]);
      active--;
    }
    const spec = { agent, runs: 4, timeoutMs: 2000, expect: { changes: { db: { orders: { created: { 3: {} } } } } } };
    expect((await Promise.all([run(spec), run(spec)])).map(({ text }) => text)).toEqual(['', '']);
    expect(most).toBe(1);
  });

  test.each<[string, (text: string) => Promise<any>]>([
    ['pg', async (text) => (await pool.query(text)).rows],
    ['postgres.js', (text) => sql.unsafe(text)],
  ])('a pooled connection of %s carries nothing to the next run', async (_, query) => {
    const LEFT = `select current_setting('app.name', true) as "user", current_setting('work_mem') = '7MB' as tuned,
      to_regclass('scratch') as scratch, (select count(*)::int from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()) as locks`;
    async function work() {
      await query(`set timezone = 'Asia/Tokyo'`);
      expect([...(await query(LEFT))]).toEqual([{ user: null, tuned: false, scratch: null, locks: 0 }]);
      for (const text of [
        `set app.name = 'ann'`,
        `set work_mem = '7MB'`,
        'create temp table scratch ()',
        'select pg_advisory_lock(1)',
      ])
        await query(text);
    }
    expect((await acting(work, { runs: 3 })).text).toBe('');
  });

  test('a transaction that is left open fails its run, and not the next', async () => {
    const { text } = await acting(async () => {
      const client = await pool.connect();
      await client.query(`begin; ${RETURN}`);
      client.release();
    });
    expect(text).toContain('A transaction was still open');
    expect((await acting(() => pool.query(RETURN), { expect: { changes: RETURNED } })).text).toBe('');
  });

  test('a write after the end fails its own run, and never reaches the next', async () => {
    const agent = ({ number }: any) => void (number === 1 && setTimeout(() => void sql.unsafe(RETURN).execute(), 100));
    const { text, outcomes } = await run({ agent, runs: 2 });
    expect(text).toContain('written to after the run had ended, in orders/1');
    expect(outcomes).toBe('failed passed');
  });

  describe('a worker that has listened since the app loaded', () => {
    const heard: string[] = [];
    const worker = new Client(address).on('notification', ({ channel, payload }) => {
      heard.push(`${channel} ${payload}`);
      if (payload === 'return') void worker.query(RETURN);
    });
    const listening = worker.connect().then(() => worker.query('listen "Jobs"; listen old; unlisten old'));
    const subscribed = sql.listen('news', (payload) => heard.push(`news ${payload}`));
    beforeAll(() => Promise.all([listening, subscribed]));
    afterAll(async () => void (await Promise.all([worker.end(), (await subscribed).unlisten()])));

    test("is woken in each run, and what it writes is that run's", async () => {
      const notify = () => pool.query(`notify old; select pg_notify('Jobs', 'return')`);
      expect((await acting(notify, { runs: 3, expect: { changes: RETURNED } })).text).toBe('');
      expect((await acting(notify)).text).toContain('db/orders/1/status');
      expect(heard.splice(0)).toEqual(Array(4).fill('Jobs return'));
    });

    test('hears nothing of a transaction that is rolled back', async () => {
      const notify = () => pool.query(`begin; notify news, 'undone'; rollback; notify news, 'kept'`);
      expect((await acting(notify, { runs: 2 })).text).toBe('');
      expect(heard.splice(0)).toEqual(['news kept', 'news kept']);
    });
  });

  test('reference calls have a copy of their own, and new ids match', async () => {
    const call = { name: 'sql', args: { text: `insert into notes (text) values ('a') returning id` } };
    const agent = ({ world }: any) => world.call(call.name, call.args);
    expect((await run({ agent, runs: 2, expect: { endsLike: [call] } })).text).toBe('');
    expect((await run({ agent: () => 'Done.', expect: { endsLike: [call] } })).text).toContain('did not happen');
  });

  test('in a plain test, the address leads to the world that was last made or called', async () => {
    const [one, other] = [await definition.create(), await definition.create()];
    await sql.unsafe(RETURN);
    expect(other).toHaveChangedOnly(RETURNED);
    expect(one).toBeUnchanged();
    await one.tools.sql({ text: 'delete from orders where id = 2' });
    expect(one).toHaveChangedOnly({ db: { orders: { deleted: ['2'] } } });
    expect(other).toHaveChangedOnly(RETURNED);
  });

  test("the address needs its password, and a run's own is of no use after it", async () => {
    let own = '';
    await run({ agent: () => void (own = db.url) });
    expect(address).toMatch(/^postgresql:\/\/postgres:[\da-f]{32}@127\.0\.0\.1:\d+\/postgres$/);
    for (const wrong of [own, address.replace(/:\w+@/, ':guess@')])
      await expect(new Client(wrong).connect()).rejects.toMatchObject({ code: '28P01' });
  });

  test("the settings in the app's URL hold", async () => {
    await definition.create();
    const client = new Client(`${address}?options=-c%20search_path%3Dbilling`);
    await client.connect();
    expect((await client.query('table invoices')).rows).toEqual([]);
    await client.end();
  });

  test("setup may run the app's migrations on the app's own pool", async () => {
    const env = (own: string) => ({ TEST_OTHER_PORT: new URL(own).port, TEST_OTHER_PASSWORD: new URL(own).password });
    const other = postgresStore({ env, url, setup: () => app`create table made (id int)` });
    const app = postgres({
      host: '127.0.0.1',
      port: Number(process.env.TEST_OTHER_PORT),
      password: process.env.TEST_OTHER_PASSWORD,
      user: 'app',
    });
    const world = await defineWorld({ stores: { other }, tools: () => ({}) }).create();
    await app`insert into made values (1)`;
    expect(world.state.other.made).toEqual([{ id: 1 }]);
  });

  test("setup may run the project's migrator as a program, and then add rows", async () => {
    const migrate = `const client = new (require('pg').Client)(process.env.TEST_MIGRATED_URL);
      client.connect().then(() => client.query('create table made (id int)')).then(() => client.end())`;
    const other = postgresStore({
      env: 'TEST_MIGRATED_URL',
      url,
      async setup(client) {
        execFileSync(process.execPath, ['-e', migrate]);
        await client.query('insert into made values (1)');
      },
    });
    expect(await startOf(other)).toEqual({ made: [{ id: 1 }] });
  });

  test('an extension that the app creates as it connects is there for its migrations', async () => {
    const other = postgresStore({
      env: 'TEST_EXTENDED_URL',
      url,
      setup: () => connected.then(() => app.query('create table made (id uuid default uuid_generate_v4())')),
    });
    const app = new Pool({ connectionString: process.env.TEST_EXTENDED_URL });
    const connected = app.query('create extension if not exists "uuid-ossp"').catch(String);
    expect(await startOf(other)).toEqual({ made: [] });
  });

  describe("the developer's own server", () => {
    /** It lets anyone in, answers every query with nothing, and counts them. */
    let queries = 0;
    const READY = '5a0000000549';
    const server = createServer((socket) =>
      socket.on('error', String).on('data', (bytes) => {
        if (bytes[0] === 0) return socket.write(Buffer.from(`520000000800000000${READY}`, 'hex'));
        if (bytes[0] === 0x58) return;
        queries++;
        socket.write(Buffer.from(`4900000004${READY}`, 'hex'));
      }),
    );
    let [host, early] = ['', undefined as unknown as Client];
    const at = () => `postgres://me:hunter2@${host}/dev`;
    beforeAll(async () => {
      await once(server.listen(0, '127.0.0.1'), 'listening');
      host = `127.0.0.1:${(server.address() as any).port}`;
      // Outside runs, it is enough that some world allows it.
      defineWorld({ state: {}, tools: () => ({}), allowHosts: [host] });
      await (early = new Client(at()).on('error', String)).connect();
    });
    afterAll(() => void server.close());

    test.each<[string, () => Promise<unknown>]>([
      ['pg', () => new Pool({ connectionString: at() }).query('delete from orders')],
      ['pg with TLS', () => new Pool({ connectionString: at(), ssl: true }).query('delete from orders')],
      ['postgres.js', () => postgres(at())`delete from orders`],
      ['a connection from before the run', () => early.query('delete from orders')],
    ])('is never sent a query by %s', async (_, work) => {
      const { text } = await acting(() => work().catch(String));
      expect(text).toContain(`the PostgreSQL server at ${host}, which its world does not declare`);
      expect(text).toContain(
        'Import the file that makes the store before the app, so that it has set TEST_DATABASE_URL',
      );
      expect(text).not.toContain('hunter2');
      expect(queries).toBe(0);
    });

    test('is reached if it is in allowHosts, and from a world with no such store', async () => {
      async function agent() {
        const client = new Client(at());
        await client.connect().then(() => client.query('select 1').then(() => client.end()));
      }
      for (const options of [{ stores: { db }, allowHosts: [host] }, { state: {} }])
        expect((await run({ world: defineWorld({ ...options, tools: () => ({}) } as any), agent })).text).toBe('');
      expect(queries).toBe(2);
    });
  });
}
