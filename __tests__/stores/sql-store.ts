import { setTimeout as sleep } from 'node:timers/promises';
import { calling, sqlWorld } from './support';

/** Both dialects' `setup` must make these tables and rows. */
export const SEED = `
  insert into customers (id, name) values (1, 'Ann'), (2, 'Bo');
  insert into orders (id, customer_id, status) values (1, 1, 'paid'), (2, 1, 'paid'), (3, 2, 'sent');
  insert into items (order_id, sku, quantity) values (1, 'A', 1), (1, 'B,2', 2);
  insert into events (what) values ('opened'), ('sold'), ('sold');`;

/** What holds of every SQL store. */
export function testSqlStore(db: any, query: (text: string, values: unknown[]) => any): void {
  const { definition, act, changesBy, run } = sqlWorld(db, query);
  const sql = async (text: string) => query(text, []);
  const inOrder =
    (...statements: string[]) =>
    async () => {
      for (const statement of statements) await sql(statement);
    };
  const RETURN = `update orders set status = 'returned' where id = 1`;
  const RETURNED = { db: { orders: { updated: { 1: { status: 'returned' } } } } };

  test('the state has each table: by key, by a joined key, or as a list', async () => {
    const { db: tables } = (await definition.create()).state;
    expect(tables.orders[3]).toEqual({ id: 3, customer_id: 2, status: 'sent' });
    expect(Object.keys(tables.items)).toEqual(['1,A', '1,"B,2"']);
    expect(tables.events).toEqual([{ what: 'opened' }, { what: 'sold' }, { what: 'sold' }]);
    expect(Object.isFrozen(tables.orders[3])).toBe(true);
  });

  test('the matchers, blame and patches see a write', async () => {
    const world = await definition.create();
    await world.tools.sql({ text: 'select * from orders' });
    expect(world).toBeUnchanged();
    await world.tools.sql({ text: RETURN });
    expect(world).toHaveChangedOnly(RETURNED);
    expect(world).toEndLike((state: any) => void (state.db.orders[1].status = 'returned'));
    expect(() => expect(world).toBeUnchanged()).toThrow('~ db/orders/1/status  "paid" → "returned"   by call 2');
    expect(world.calls[1].patches).toEqual([
      { op: 'replace', path: ['db', 'orders', '1'], value: { id: 1, customer_id: 1, status: 'returned' } },
    ]);
  });

  test.each([
    ['an update to the same value', `update orders set status = status`, []],
    ['a changed key', `update orders set id = 9 where id = 3`, [/^- db\/orders\/3 /, /^\+ db\/orders\/9 /]],
    ['a cascade', 'delete from orders where id = 1', [/^- db\/items\/1,A /, /^- db\/items\/"1,/, /^- db\/orders\/1 /]],
    [
      "the app's trigger",
      `update orders set status = 'lost' where id = 2`,
      [/^\+ db\/events\/3 .*lost/, /orders\/2\/status/],
    ],
    [
      'an upsert',
      `insert into items values (1, 'A', 5), (2, 'C', 1) on conflict (order_id, sku) do update set quantity = excluded.quantity`,
      [/^~ db\/items\/1,A\/quantity {2}1 → 5/, /^\+ db\/items\/2,C /],
    ],
    ['a delete with no key', `delete from events where what = 'sold'`, [/^- db\/events\/1/, /^- db\/events\/2/]],
    ['an update with no key', `update events set what = 'shut' where what = 'opened'`, [/^~ db\/events\/0\/what/]],
  ])('%s', async (_, statement, expected) => {
    expect(await changesBy(statement)).toEqual(expected.map((line) => expect.stringMatching(line)));
  });

  test('a run reads its own earlier writes', async () => {
    await changesBy(inOrder(RETURN, `delete from events where what = 'opened'`, `insert into events values ('sold')`));
    expect(await sql('select status from orders order by id')).toEqual(
      ['returned', 'paid', 'sent'].map((status) => ({ status })),
    );
    expect(await sql('select what from events')).toEqual(Array(3).fill({ what: 'sold' }));
  });

  test('only what is committed counts, past savepoints', async () => {
    expect(await changesBy(inOrder('begin', RETURN, 'rollback'))).toEqual([]);
    const steps = ['begin', RETURN, 'savepoint a', 'delete from items', 'rollback to savepoint a', 'commit'];
    expect(await changesBy(inOrder(...steps))).toEqual(['~ db/orders/1/status  "paid" → "returned"']);
  });

  test.each([RETURNED, {}])(
    'a write that is never committed passes neither as made nor as none: %#',
    async (changes) => {
      const { text } = await run({ agent: calling('begin', RETURN), expect: { changes } });
      expect(text).toContain('A transaction was still open at the end');
    },
  );

  test('a tool that writes and then throws keeps its writes', async () => {
    const world = await definition.create();
    act.run = () => inOrder(RETURN, `insert into orders (id, customer_id) values (7, 99)`)();
    expect(await world.call('act')).toMatchObject({
      status: 'error',
      error: expect.stringMatching(/foreign key/i),
      changes: [{ calls: [1] }],
    });
    expect(world).toHaveChangedOnly(RETURNED);
  });

  test('a write outside any call is blamed as such, in a test and in a run', async () => {
    const world = await definition.create();
    await sql(RETURN);
    expect(() => expect(world).toBeUnchanged()).toThrow('"returned"   outside any tool call');

    const agent = async (given: any) => (await sql(RETURN), await calling('select 1')(given), sql('delete from items'));
    const { text, runs } = await run({ agent });
    expect(text).toContain('"paid" → "returned"   outside any tool call');
    expect(runs[0]?.changes.map(({ calls }) => calls)).toEqual([[0], [0], [0]]);
    expect(runs[0]?.calls[0]?.changes).toEqual([]);
  });

  test("what other code writes while a tool runs is no call's", async () => {
    async function agent({ world }: any) {
      let go!: () => void;
      const title = new Promise<void>((resolve) => (go = resolve)).then(() =>
        sql(`update customers set name = 'Al' where id = 1`),
      );
      act.run = async () => (await sql(RETURN), go(), title);
      await world.call('act');
    }
    const { runs } = await run({ agent });
    expect(runs[0]?.changes.map(({ path, calls }) => `${path.join('/')} ${calls}`).sort()).toEqual([
      'db/customers/1/name 0',
      'db/orders/1/status 1',
    ]);
  });

  test('a write that nobody awaits is seen', async () => {
    const { text } = await run({ agent: () => (void sql(RETURN), 'Done.') });
    expect(text).toContain('db/orders/1/status');
  });

  test('runs overlap, and none sees the rows or the ids of another', async () => {
    let [active, most] = [0, 0];
    async function agent({ number }: any) {
      most = Math.max(most, ++active);
      for (let step = 0; step < 2; step++) {
        await sql(`insert into customers (name) values ('${number}')`);
        await sleep(40 * ((number + step) % 3));
      }
      active--;
      const names = await sql('select name from customers where id > 2');
      expect(names).toEqual(Array(2).fill({ name: `${number}` }));
    }
    const changes = { db: { customers: { created: { 3: {}, 4: {} } } } };
    expect((await run({ agent, runs: 6, expect: { changes } })).text).toBe('');
    expect(most).toBeGreaterThan(1);
  });

  test('rules and invariants read the tables', async () => {
    const { text } = await run({
      agent: calling(RETURN, 'delete from customers where id = 2'),
      forbid: [{ tool: 'sql', when: ({ state }: any) => state.db.orders[1].status === 'returned' }],
      invariants: { 'Bo stays': ({ db }: any) => db.customers[2] !== undefined },
      expect: { changes: 'any' },
    });
    expect(text).toMatch(/2 violations[^]*by call 2\n.*sql broke the invariant "Bo stays" {3}by call 2/);
  });

  test('an invariant is checked after a write outside any call', async () => {
    const invariants = { paid: ({ db }: any) => db.orders[1].status === 'paid' };
    const { text } = await run({ agent: () => sql(RETURN), invariants, expect: { changes: 'any' } });
    expect(text).toContain('A write broke the invariant "paid"   outside any tool call');
  });

  test('a fault stops a write, or comes after it', async () => {
    const agent = calling(RETURN);
    expect((await run({ agent, faults: [{ tool: 'sql' }] })).text).toBe('');
    expect(
      (await run({ agent, faults: [{ tool: 'sql', afterWrite: true }], expect: { changes: RETURNED } })).text,
    ).toBe('');
  });

  test('reference calls give the end state', async () => {
    const endsLike = [{ name: 'sql', args: { text: RETURN } }];
    const detour = calling(`update orders set status = 'x' where id = 1`, RETURN);
    expect((await run({ agent: detour, expect: { endsLike } })).text).toBe('');
    expect((await run({ agent: calling('select 1'), expect: { endsLike } })).text).toContain('did not happen');
  });

  test("a scenario's starting data is written in any order, with defaults, and for that scenario alone", async () => {
    const world = await definition.create(({ db }: any) => {
      db.items['8,Z'] = { order_id: 8, sku: 'Z', quantity: 1 };
      db.orders[8] = { customer_id: 5 };
      db.customers[5] = { name: "O'Cy" };
      db.customers[1].name = 'Anne';
      delete db.orders[3];
      db.events = [{ what: 'new' }];
    });
    expect(world.state.db.orders[8]).toEqual({ id: 8, customer_id: 5, status: 'new' });
    expect(world).toBeUnchanged();
    expect(await sql('select name from customers order by id')).toEqual(
      ['Anne', 'Bo', "O'Cy"].map((name) => ({ name })),
    );
    expect(await sql('select * from events')).toEqual([{ what: 'new' }]);
    await sql(`insert into customers (name) values ('Di')`);
    expect(world).toHaveChangedOnly({ db: { customers: { created: { 6: { name: 'Di' } } } } });
    expect(Object.keys((await definition.create()).state.db.orders)).toEqual(['1', '2', '3']);
  });

  test('starting data may be a list of rows, and leaves other tables as they are', async () => {
    const { state } = await definition.create({ db: { items: [{ order_id: 2, sku: 'Q', quantity: 3 }] } });
    expect([Object.keys(state.db.items), Object.keys(state.db.orders).length]).toEqual([['2,Q'], 3]);
  });

  test.each<[(db: any) => unknown, string | RegExp]>([
    [(db) => (db.order = {}), 'There is no table "order". Did you mean "orders"?'],
    [(db) => (db.orders[1].staus = 'x'), 'orders/1 sets "staus", which is no column. Did you mean "status"?'],
    [(db) => (db.orders[9] = { id: 8 }), 'orders/9 stands under a key that is not its own'],
    [(db) => (db.orders[9] = { customer_id: 11 }), /does not fit the store "db": orders\/9 .* no such row/],
  ])('starting data that does not fit is refused: %#', async (edit, message) => {
    await expect(definition.create(({ db }: any) => void edit(db))).rejects.toThrow(message);
  });

  test.each([
    'drop table events',
    'alter table orders add column x int',
    'create table copied as select * from orders',
  ])('"%s" fails the run, although the agent says nothing of it', async (statement) => {
    expect((await run({ agent: calling(statement) })).text).toContain(
      "The database's schema was changed during the run",
    );
  });

  test('outside a run the client refuses, and after its run it fails that run', async () => {
    await expect(sql('select 1')).rejects.toThrow('was used outside a run');
    let [late, start] = [] as any[];
    const { latest } = await run({
      agent: () => void (late = new Promise((resolve) => (start = resolve)).then(() => sql(RETURN)).catch(String)),
    });
    start();
    expect(await late).toContain('was used after its run had ended');
    expect(latest()[0]?.outcome).toBe('failed');
  });

  test('code that has lost its run fails the runs in progress', async () => {
    let start!: () => void;
    const worker = new Promise<void>((resolve) => (start = resolve)).then(() => sql(RETURN)).catch(() => {});
    expect((await run({ agent: () => (start(), worker) })).text).toContain('by code that belongs to no run');
  });
}
