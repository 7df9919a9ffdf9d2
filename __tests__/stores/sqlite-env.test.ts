import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createClient } from '@libsql/client';
import Database from 'better-sqlite3';
import { sqliteStore } from '../../src/edge/stores';
import { SEED } from './sql-store';
import { sqlWorld } from './support';

const SETUP = `
  create table customers (id integer primary key autoincrement, name text not null);
  create table orders (id integer primary key, customer_id int references customers on delete cascade, status text default 'new');
  create table items (order_id int references orders on delete cascade, sku text, quantity int, primary key (order_id, sku));
  create table events (what text);
  ${SEED}`;
const RETURN = `update orders set status = 'returned' where id = 1`;
const RETURNED = { db: { orders: { updated: { 1: { status: 'returned' } } } } };
const inChild = (path: string) =>
  void execFileSync(process.execPath, ['-e', `new (require('better-sqlite3'))(${path}).exec("${RETURN}")`]);

describe.each(['delete', 'wal'])('with the journal mode %s', (mode) => {
  describe.each(['better-sqlite3', 'libSQL'])('an app on %s', (driver) => {
    const name = `TEST_SQLITE_${mode}_${driver.length}`;
    const db = sqliteStore({ setup: SETUP, env: name });
    const path = process.env[name]!;
    const own = driver === 'libSQL' ? undefined : new Database(path);
    const libsql = own ? undefined : createClient({ url: `file:${path}` });
    const prepared = own?.prepare(RETURN);
    const exec = async (sql: string) => void (await (own ? own.exec(sql) : libsql!.executeMultiple(sql)));
    const { definition, act, run } = sqlWorld(db, exec);
    const acting = (work: () => unknown, spec: object = {}) => {
      act.run = work;
      return run({ agent: ({ world }: any) => world.tools.act(), runs: 3, expect: { changes: RETURNED }, ...spec });
    };
    beforeAll(() => exec(`pragma journal_mode = ${mode}`));
    afterAll(() => void (own ?? libsql)!.close());

    async function withOwn(sql: string) {
      if (own) return void new Database(path).exec(sql).close();
      const other = createClient({ url: `file:${path}` });
      await other.execute(sql);
      other.close();
    }

    async function inTransaction() {
      if (own) return void own.transaction(() => prepared!.run())();
      const transaction = await libsql!.transaction('write');
      await transaction.execute(RETURN);
      await transaction.commit();
    }

    test.each<[string, () => unknown]>([
      ['a statement', () => exec(RETURN)],
      ['a transaction', inTransaction],
      ['a child', () => inChild(`process.env.${name}`)],
      ['a connection of its own', () => withOwn(RETURN)],
      ["the store's client", () => void db.client.exec(RETURN)],
    ])('%s reaches each run in turn', async (_, work) => {
      expect((await acting(work)).text).toBe('');
      expect((await acting(work, { expect: { changes: {} } })).outcomes).toBe('failed failed failed');
    });

    test("a scenario's own data is what the app reads", async () => {
      const state = ({ db }: any) => void (db.orders[2].status = 'returned');
      const copying = 'update orders set status = (select status from orders where id = 2) where id = 1';
      expect((await acting(() => exec(copying), { state })).text).toBe('');
    });

    test('a change of the schema, and a late write, fail their own run alone', async () => {
      const steps = [() => exec('drop table events'), () => void setTimeout(() => exec(RETURN), 50), () => {}];
      const { runs } = await run({ agent: ({ number }: any) => steps[number - 1]!(), runs: 3 });
      expect(runs.map(({ findings }) => findings[0]?.text)).toEqual([
        expect.stringContaining('schema was changed'),
        expect.stringContaining('after the run had ended, in orders/1'),
        undefined,
      ]);
    });

    test('in a plain test, each world keeps its own rows', async () => {
      const [one, other] = [await definition.create(), await definition.create()];
      await exec(RETURN);
      await one.tools.sql({ text: 'delete from orders where id = 2' });
      await other.tools.sql({ text: 'select 1' });
      expect(one).toHaveChangedOnly({ db: { orders: { deleted: ['2'] } } });
      expect(other).toHaveChangedOnly(RETURNED);
    });

    if (own)
      test('a transaction that is left open fails its run', async () => {
        const { text } = await acting(() => exec(`begin; ${RETURN}`), { runs: 1, expect: { changes: {} } });
        if (own.inTransaction) own.exec('rollback');
        expect(text).toContain('A transaction was still open');
        expect((await acting(() => exec(RETURN))).text).toBe('');
      });
  });
});

test("a run's path is its own copy, with what it has written, and is gone afterwards", async () => {
  const db = sqliteStore({ setup: SETUP });
  const paths = new Set<string>();
  function agent() {
    db.client.exec('delete from events');
    paths.add(db.path);
    inChild(JSON.stringify(db.path));
    expect(db.client.prepare('select status, (select count(*) from events) from orders').raw().get()).toEqual([
      'returned',
      0,
    ]);
  }
  const changes = { db: { ...RETURNED.db, events: { becomes: [] } } };
  expect((await sqlWorld(db, () => {}).run({ agent, runs: 2, expect: { changes } })).text).toBe('');
  expect([...paths].map((path) => existsSync(path))).toEqual([false, false]);
});
