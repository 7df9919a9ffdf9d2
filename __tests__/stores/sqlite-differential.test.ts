import Database from 'better-sqlite3';
import fc from 'fast-check';
import { sqliteStore } from '../../src/edge/stores';
import { sqlWorld } from './support';

const SETUP = `
  create table customers (id integer primary key autoincrement, name text);
  create table orders (id integer primary key, customer int references customers on delete cascade, total int, twice as (total * 2));
  create table users (name text collate nocase primary key, email text unique, role text);
  create table pairs (a text collate rtrim, b int, code text, primary key (a, b), unique (code collate nocase)) without rowid;
  create table slugs (id integer primary key, slug text, live int);
  create unique index by_slug on slugs (lower(slug)) where live;
  create table seats (id integer primary key, place int unique on conflict replace);
  create table events (what text);
  create table docs (id integer primary key, body text);
  create virtual table search using fts5(body, content = docs, content_rowid = id);
  create trigger added after insert on docs begin insert into search (rowid, body) values (new.id, new.body); end;
  create trigger removed after delete on docs begin insert into search (search, rowid, body) values ('delete', old.id, old.body); end;
  create virtual table notes using fts5(body);
  create virtual table older using fts4(body);
  create virtual table boxes using rtree(id, low, high);
  create view big as select id from orders where total > 10;
  insert into customers (name) values ('Ann'), ('Bo');
  insert into orders values (1, 1, 5), (2, 2, 20);
  insert into users values ('oak', 'oak@example.com', 'admin'), ('elm', 'elm@example.com', 'guest');
  insert into pairs values ('a', 1, 'x'), ('b', 2, 'y');
  insert into slugs values (1, 'Home', 1), (2, 'home', 0);
  insert into seats values (1, 1), (2, 2);
  insert into events values ('opened');
  insert into docs values (1, 'red kettle'), (2, 'blue mug');
  insert into notes values ('keep'), (printf('%.9000c', 'x'));
  insert into older values ('keep');
  insert into boxes values (1, 0, 1), (2, 5, 6);`;
const WITH_ROWID = ['notes', 'older'];
const TABLES = [...WITH_ROWID, ...'boxes customers docs events orders pairs seats slugs users'.split(' ')].sort();

const lines = (text: string) => text.trim().split(/\n\s*/);
const WRITES = lines(`
  insert into customers (name) values ('Cy') returning id
  delete from customers where id = 1
  update orders set id = id + 10, total = total + 1
  insert or replace into users values ('Oak', 'new@example.com', 'guest')
  replace into users values ('ash', 'oak@example.com', 'guest')
  replace into users (rowid, name) values (2, 'fir')
  update or replace users set name = 'ELM' where name = 'oak'
  update users set name = upper(name)
  insert or fail into users (name) values ('yew'), ('oak')
  insert into users (name) values ('box'), ('oak')
  insert into users (name) values ('OAK') on conflict do update set role = 'owner'
  replace into pairs values ('a  ', '1', 'z')
  replace into pairs values ('c', 3, 'Y')
  replace into slugs values (3, 'HOME', 1)
  update or replace slugs set live = 1 where id = 2
  insert into seats values (3, '1')
  insert into events values ('more')
  delete from events
  insert into docs (body) values ('green kettle')
  delete from docs where id = 1
  insert into search (search) values ('rebuild')
  insert into search (search) values ('optimize')
  insert into notes values ('new')
  update notes set body = replace(body, 'xxx', 'xyx')
  replace into notes (rowid, body) values (1, 'other')
  delete from notes
  update older set body = 'changed'
  delete from older
  insert into boxes values (3, 1, 2)
  update boxes set high = high + 1
  delete from boxes where id = 1`);
const OTHERS = lines(`
  select last_insert_rowid(), changes(), total_changes()
  select last_insert_rowid(), changes(), total_changes()
  select type, name from sqlite_master order by name
  select name from sqlite_temp_master
  select rowid from search('kettle')
  begin
  commit
  rollback
  savepoint one
  rollback to one
  pragma recursive_triggers = on
  analyze
  vacuum
  create table if not exists events (what text)
  create temp table scratch as select 1
  attach ':memory:' as other`);

const sorted = (rows: unknown[]) => rows.map((row) => JSON.stringify(row)).sort();

function answer(client: Database.Database, sql: string, isCounted: boolean): unknown {
  try {
    const statement = client.prepare(sql);
    const result = statement.reader ? statement.all() : statement.run();
    return isCounted || (statement.reader && !sql.includes('changes()')) ? result : 'ran';
  } catch (error) {
    return String(error);
  }
}

describe.each(['in memory', 'in a file'])('%s', (where) => {
  function worldOn(setup: string) {
    const db = sqliteStore({ setup });
    const { run } = sqlWorld(db, String);
    const play = (work: (world: any) => void) =>
      run({
        agent: ({ world }: any) => void (where === 'in a file' && db.path, work(world)),
        expect: { changes: 'any', reply: () => true },
      });
    return { db, play, after: async (sql: string) => (await play(() => db.client.exec(sql))).text };
  }
  const { db, play, after } = worldOn(SETUP);

  async function compare(calls: string[][]): Promise<void> {
    // A schema statement that is rolled back leaves the names of the triggers on virtual tables there.
    fc.pre(!/rollback.*sqlite_temp_master/.test(`${calls}`));
    const plain = new Database(new Database(':memory:').exec(SETUP).serialize());
    const [own, expected]: [unknown[], unknown[]] = [[], []];
    // Outside a write's own answer, counts include the pages that a full-text index writes, which a trigger brings forward.
    const isIndexed = /notes|older|docs|search/.test(`${calls}`);
    const { text } = await play((world) => {
      for (const call of calls) {
        for (const sql of [...call, 'commit']) {
          const isCounted = !isIndexed || WRITES.includes(sql);
          own.push([sql, answer(db.client, sql, isCounted)]);
          expected.push([sql, answer(plain, sql, isCounted)]);
        }
        own.push(Object.entries<object>(world.state.db).map(([name, rows]) => [name, sorted(Object.values(rows))]));
        const all = (name: string) =>
          plain.prepare(`select ${WITH_ROWID.includes(name) ? 'rowid as rowid,' : ''} * from ${name}`).all();
        expected.push(TABLES.map((name) => [name, sorted(all(name))]));
      }
    });
    plain.close();
    expect([text, own]).toEqual(['', expected]);
  }

  test('each write, and any statements, answer and end as on a plain database', async () => {
    const statement = fc.oneof(fc.constantFrom(...WRITES), fc.constantFrom(...OTHERS));
    const calls = fc.array(fc.array(statement, { maxLength: 5 }), { minLength: 1, maxLength: 4 });
    const examples = WRITES.map((sql): [string[][]] => [[[sql]]]);
    const numRuns = examples.length + Number(process.env.PROPERTY_RUNS ?? 30);
    await fc.assert(fc.asyncProperty(calls, compare), { seed: 19, numRuns, examples });
  }, 600_000);

  test.each([
    ['pragma user_version = 3', 'cannot show: pragma user_version'],
    ['pragma application_id = 3', 'cannot show: pragma application_id'],
    ['delete from sqlite_sequence', 'cannot show: the next id of customers'],
    ['update sqlite_sequence set seq = 900', 'cannot show: the next id of customers'],
    [`insert into search (search) values ('delete-all')`, 'the index of search out of step'],
    [`insert into search (rowid, body) values (9, 'made up')`, 'the index of search out of step'],
    [`insert into notes (notes, rank) values ('rank', 'bm25(9)')`, 'the settings of notes'],
    ['drop view big', 'view big was dropped'],
    ['drop trigger removed', 'trigger removed was dropped'],
    ['drop table notes', 'table notes was dropped'],
    ['alter table events add extra', 'table events was altered'],
    ['create index by_total on orders (total)', 'index by_total was created'],
  ])('"%s" fails the run, and is named', async (sql, message) => expect(await after(sql)).toContain(message));

  test.each([
    'pragma user_version = 0',
    'drop view big; CREATE VIEW "big" AS SELECT id FROM orders WHERE total>10',
    'delete from customers; delete from sqlite_sequence',
    `insert into customers (name) values ('Cy'); delete from customers where id = 3`,
    `insert or ignore into orders (id) values (1)`,
    `attach ':memory:' as other; create table other.scratch as select * from orders`,
  ])('"%s" does not', async (sql) => expect(await after(sql)).toBe(''));

  test.each([
    ['delete from notes_data where id > 10', 'the index of notes out of step'],
    ['delete from boxes_rowid', 'boxes'],
  ])('nor does "%s" go unseen', async (sql, message) =>
    expect((await play(() => db.client.unsafeMode(true).exec(sql).unsafeMode(false))).text).toContain(message),
  );

  test.each(['', 'without rowid'])(
    'writes all over a table of many pages %s end as in a plain database',
    async (kind) => {
      const numbers = (count: number) =>
        `with recursive n(i) as (select 1 union all select i + 1 from n limit ${count})`;
      const setup = `pragma page_size = 512;
      create table t (a text collate nocase, b int, body text, primary key (b desc, a)) ${kind}; create index by_body on t (body);
      ${numbers(800)} insert into t select 'k' || i, i % 40, printf('%.*c', iif(i % 97, 9, 900), 'x') from n`;
      const { db, play } = worldOn(setup);
      const write = fc
        .tuple(fc.nat(3), fc.nat(40), fc.nat(120))
        .map(
          ([which, b, size]) =>
            [
              `delete from t where b between ${b} and ${b + size / 10}`,
              `update t set body = replace(body, 'x', 'y') where b = ${b}`,
              `${numbers(size)} replace into t select 'K' || i, ${b}, 'new' from n`,
              `update or replace t set b = ${size} where b = ${b}`,
            ][which]!,
        );
      async function check(writes: string[]) {
        const plain = new Database(':memory:').exec(setup).exec(writes.join(';'));
        let rows: unknown[] = [];
        const { text } = await play((world) => {
          for (const sql of writes) rows = (db.client.exec(sql), Object.values(world.state.db.t));
        });
        expect([text, sorted(rows)]).toEqual(['', sorted(plain.prepare('select * from t').all())]);
      }
      const numRuns = Number(process.env.PROPERTY_RUNS ?? 6);
      await fc.assert(fc.asyncProperty(fc.array(write, { minLength: 1, maxLength: 4 }), check), { seed: 19, numRuns });
    },
    600_000,
  );

  test('a full-text table that keeps no text shows its words', async () => {
    const { db, play } = worldOn(
      `create virtual table words using fts5(body, content = ''); insert into words (rowid, body) values (1, 'Red mug')`,
    );
    const { runs } = await play(() => db.client.exec(`insert into words (words) values ('delete-all')`));
    expect(runs[0]?.changes).toMatchObject([{ path: ['db', 'words', '1'], before: { body: 'red mug' } }]);
  });
});
