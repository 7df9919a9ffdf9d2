import { setTimeout as sleep } from 'node:timers/promises';
import type { Pool, PoolClient } from 'pg';
import { calling, type sqlWorld } from './support';

const Cursor = require('pg-cursor');

const unlogged = (sql: string) => `${sql}; do $$ begin
  execute 'delete from ' || (select oid::regclass from pg_class where relname = 'agent_scenarios_log'); end $$`;

/** What a session keeps, and what it must not, on PGlite and on a server alike. */
export function testSessions(pool: Pool, { definition, act, changesBy, run }: ReturnType<typeof sqlWorld>): void {
  const cell = async (client: Pool | PoolClient, sql: string) => Object.values((await client.query(sql)).rows[0])[0];
  const two = async () => (await definition.create(), [await pool.connect(), await pool.connect()] as const);

  test('policies that are forced bind the owner, and the state has every row', async () => {
    const world = await definition.create(({ db }: any) => void (db.secrets[3] = { tenant: 'c' }));
    expect(Object.keys(world.state.db.secrets)).toEqual(['1', '2', '3']);
    expect(await cell(pool, 'select count(*) from secrets')).toBe('0');
    expect(await changesBy(`select enter('a'); delete from secrets`)).toEqual([
      expect.stringMatching('- db/secrets/1'),
    ]);
  });

  test.each([
    ['a delete', 'orders', 'delete from orders where id = 3'],
    ['an update', 'orders', `update orders set status = 'x' where id = 3`],
    ['an insert for a delete', 'orders', 'delete from orders where id = 3; insert into orders (id) values (4)'],
    ['an update with no key', 'events', `update events set what = 'x'`],
    ['a delete with no key', 'events', `delete from events where what = 'opened'`],
  ])('%s that the log misses fails the run', async (_, table, statement) => {
    const agent = calling(unlogged(statement));
    const { text } = await run({ agent, expect: { changes: 'any', reply: () => true } });
    expect(text).toContain(`The run wrote to ${table} in a way that the change log missed`);
  });

  test('so does a missed write to a row that the log has, and a TRUNCATE of hidden rows', async () => {
    const set = (status: string) => `update orders set status = '${status}' where id = 3`;
    for (const agent of [calling(set('x'), unlogged(set('sent'))), calling('truncate secrets')])
      expect((await run({ agent, expect: { changes: 'any', reply: () => true } })).text).toContain(
        'the change log missed',
      );
  });

  test("each connection has its own settings, which begin as setup's", async () => {
    const [one, other] = await two();
    await one.query(`set timezone = 'Asia/Tokyo'; set default_transaction_read_only = on; select enter('a')`);
    expect([await cell(other, 'show timezone'), await cell(other, 'select count(*) from secrets')]).toEqual([
      'Europe/Paris',
      '0',
    ]);
    expect(await other.query(`update orders set status = status`)).toMatchObject({ rowCount: 3 });
    expect([await cell(one, 'show timezone'), await cell(one, 'select count(*) from secrets')]).toEqual([
      'Asia/Tokyo',
      '1',
    ]);
    await expect(one.query('delete from events')).rejects.toMatchObject({ code: '25006' });
    await one.query('reset all');
    expect(await cell(one, 'show timezone')).toBe('Europe/Paris');
  });

  test('two connections give one name to two statements', async () => {
    const [one, other] = await two();
    const ask = async (client: PoolClient, number: number) =>
      (await client.query({ name: 'same', text: `select ${number} + $1::int as sum`, values: [1] })).rows[0].sum;
    expect([await ask(one, 10), await ask(other, 20), await ask(one, 10), await ask(other, 20)]).toEqual([
      11, 21, 11, 21,
    ]);
  });

  test('a temporary table, a PREPARE and a setting last for the run, and no longer', async () => {
    async function agent() {
      expect(await cell(pool, `select current_setting('app.tenant', true)`)).toBeNull();
      for (const sql of ['create temp table scratch as select 7', 'prepare one as table scratch', `select enter('a')`])
        await pool.query(sql);
      expect(await cell(pool, 'execute one')).toBe(7);
    }
    expect((await run({ agent, runs: 3 })).text).toBe('');
  });

  test('a read beside an open transaction sees what has been committed', async () => {
    const [one, other] = await two();
    await one.query(`insert into events values ('first')`);
    await one.query('begin; delete from events');
    expect(await cell(other, 'select count(*) from events')).toBe('4');
    expect((await other.query('select $1::int as n', [5])).rows).toEqual([{ n: 5 }]);
    expect(await cell(one, 'select count(*) from events')).toBe('0');
    await one.query('commit');
    expect(await cell(other, 'select count(*) from events')).toBe('0');
  });

  test('a write that waits for a transaction is made once, after it', async () => {
    const [one, other] = await two();
    await one.query('begin');
    const written = Promise.all([other.query(`insert into events values ('beside')`), pool.query(`select enter('b')`)]);
    await sleep(150);
    await one.query('commit');
    await written;
    expect([await cell(one, 'select count(*) from events'), await cell(pool, 'select id from secrets')]).toEqual([
      '4',
      2,
    ]);
  });

  test('a notification reaches the connection that listens, and a cursor reads in parts', async () => {
    const [one, other] = await two();
    const heard = [one, other].map((client) => {
      const payloads: unknown[] = [];
      client.on('notification', ({ payload }) => payloads.push(payload));
      return payloads;
    });
    await one.query('listen news');
    await other.query(`notify news, 'hello'`);
    while (heard[0]?.length === 0) await sleep(5);
    expect(heard).toEqual([['hello'], []]);
    const cursor: any = other.query(new Cursor('select id from orders order by id'));
    expect([await cursor.read(2), await cursor.read(2)]).toEqual([[{ id: 1 }, { id: 2 }], [{ id: 3 }]]);
    await cursor.close();
  });

  test('each run draws other random numbers and ids', async () => {
    const drawn: unknown[] = [];
    const agent = async () =>
      void drawn.push(await cell(pool, 'select random()'), await cell(pool, 'select gen_random_uuid()'));
    expect((await run({ agent, runs: 3 })).text).toBe('');
    expect(new Set(drawn).size).toBe(6);
  });

  test.each<[string, () => Promise<unknown>]>([
    [
      'polls',
      async () => {
        for (const end = Date.now() + 1500; Date.now() < end;) await pool.query('select 1');
      },
    ],
    ['sleeps in the database', () => pool.query('select pg_sleep(1.5)')],
  ])('a tool that %s for too long times out', async (_, work) => {
    act.run = work;
    expect((await run({ agent: ({ world }: any) => world.call('act'), timeoutMs: 400 })).text).toContain('timed out');
  });

  test('a connection that is used late, or kept for the next run, fails the run although the error is caught', async () => {
    let kept!: PoolClient;
    let [late, start] = [] as any[];
    const { latest } = await run({
      async agent() {
        kept = await pool.connect();
        late = new Promise((resolve) => (start = resolve)).then(() => kept.query('delete from events').catch(String));
      },
    });
    start();
    await late;
    expect(latest()[0]?.findings).toMatchObject([{ text: expect.stringContaining('after its run had ended') }]);
    expect((await run({ agent: () => kept.query('select 1').catch(String) })).text).toContain(
      'kept from an earlier run',
    );
  });
}
