import { formatChange } from '../../src/core/diff/format-change';
import { postgresStore } from '../../src/edge/stores';
import { calling, sqlWorld } from './support';

const TRIGGER = `
  create or replace function touch() returns trigger language plpgsql as $$ begin return new; end $$;
  drop trigger if exists touch on items; create trigger touch before update on items for each row execute function touch()`;
const DRAFTS = 'create table drafts (id serial primary key, text text)';
const NOTES = 'create table notes (text text)';
const SETUP = `
  create table items (id serial primary key, n int constraint positive check (n > 0), twice int generated always as (n * 2));
  insert into items (n) select 1 from generate_series(1, 40);
  create index by_n on items (n);
  create policy anyone on items using (true);
  create view ones as select id from items where n = 1;
  create materialized view totals as select 1 as id, sum(n) from items;
  create unique index on totals (id);
  create sequence tickets cycle;
  create schema other;
  create unlogged table other.cache (key text primary key, doc jsonb);
  insert into other.cache values ('a', '{"n": 0.12345678901234567890}'), ('b', null), ('c', 'null');
  create table files (id int primary key, content oid);
  insert into files values (1, lo_from_bytea(70001, 'kept'));
  create table logs (year int primary key, next int generated always as (year + 1)) partition by list (year);
  create table logs_1 partition of logs for values in (1);
  ${DRAFTS}; ${NOTES};
  insert into drafts (text) values ('a'), ('b');
  insert into notes values ('a'), ('b');
  create table animals (name text primary key);
  create table cats (lives int) inherits (animals);
  insert into logs values (1);
  insert into cats values ('Tom', 9);
  ${TRIGGER}`;

const AGGREGATES = [
  'select json_agg(tgname) from pg_trigger where not tgisinternal',
  `select json_agg(tablename) from pg_tables where schemaname not in ('pg_catalog', 'information_schema')`,
];

/** What the state does not show is unchanged or named, and the change log is out of the app's sight. */
export function testPostgresWitness(url?: string, isSuperuser = true): void {
  const db = postgresStore({ setup: SETUP, url });
  const query = async (sql: string) => [await db.client.query(sql)].flat().at(-1)!;
  const { definition, changesBy, run } = sqlWorld(db, (sql) => query(sql).then(() => 'ran'));
  const after = async (sql: string) =>
    (await run({ agent: calling(sql), expect: { changes: 'any', reply: () => true } })).text;

  test.each([
    ['update items set n = 5 where id = 1', ['~ db/items/1/n  1 → 5', '~ db/items/1/twice  2 → 10']],
    ['truncate logs_1', ['- db/logs/1  { year: 1, next: 2 }']],
    ['delete from animals', [expect.stringContaining('- db/cats/0')]],
    ['truncate other.cache', Array(3).fill(expect.stringMatching(/^- .*other\.cache/))],
    [
      `update other.cache set doc = '{"n": 0.12345678901234567891}' where key = 'a'`,
      [expect.stringContaining('567891')],
    ],
  ])('"%s" shows in the state', async (sql, changes) => {
    expect(await changesBy(sql)).toEqual(changes);
    expect(await after(sql)).toBe('');
  });

  test.each([
    [TRIGGER.replace('before update on', 'before delete on'), 'trigger touch on items was altered'],
    ['alter table items disable trigger touch', 'trigger touch on items was altered'],
    ['drop materialized view totals', 'materialized view totals was dropped'],
    ['refresh materialized view totals with no data', 'materialized view totals was emptied'],
    ['alter table items drop twice', 'table column items.twice was dropped'],
    ['alter table logs detach partition logs_1', 'table logs_1 was altered'],
    ['alter table other.cache set logged', 'table other.cache was altered'],
    [`comment on table items is 'x'`, 'table items was altered'],
    ['drop table files; create table files (id int primary key)', 'table column files.content was dropped'],
    [`select setval('items_id_seq', 7)`, 'the next value of items_id_seq'],
    [`select setval('items_id_seq', 700)`, 'the next value of items_id_seq'],
    ['alter sequence tickets restart 500', 'the next value of tickets'],
    [`select lo_put(70001, 0, 'lost')`, 'large object 70001 was altered'],
    [`update other.cache set doc = 'null' where key = 'b'`, "other.cache/b/doc, from NULL to JSON's null"],
    [`update other.cache set doc = null where key = 'c'`, "other.cache/c/doc, from JSON's null to NULL"],
    [`comment on schema public is 'x'`, 'schema public was altered'],
    ['select lo_unlink(70001)', 'large object 70001 was dropped'],
    ['select lo_create(70002)', 'large object 70002 was created'],
    [`do $$ begin execute format('alter database %I set work_mem = 999', current_database()); end $$`, 'work_mem'],
  ])('"%s" fails the run, and is named', async (sql, message) => expect(await after(sql)).toContain(message));

  test.each([
    TRIGGER,
    'drop view ones; create view ones as select id from items where n = 1',
    'drop index by_n; create index by_n on items (n)',
    'drop policy anyone on items; create policy anyone on items using (true)',
    'alter table items drop constraint positive, add constraint positive check (n > 0)',
    'begin; delete from items where id = 1; refresh materialized view totals; commit',
    'refresh materialized view concurrently totals',
    `update other.cache set doc = 'null' where key = 'a'; insert into other.cache values ('d', 'null')`,
    'reindex table items; cluster items using items_pkey; alter table items set without cluster',
    `select nextval('tickets'); select setval('items_id_seq', max(id)) from items`,
    'truncate items restart identity; insert into items (n) values (1)',
    `insert into files values (2, lo_from_bytea(0, 'new')); select lo_unlink(70001); delete from files where id = 1`,
  ])('"%s" does not', async (sql) => expect(await after(sql)).toBe(''));

  test.each([
    'alter table cats disable trigger all; delete from cats; alter table cats enable trigger all',
    ...(isSuperuser ? ['set session_replication_role = replica; delete from cats'] : []),
  ])('"%s" is logged for a superuser, and otherwise fails the run', async (sql) => {
    const { text } = await run({ agent: calling(sql) });
    expect(text).toContain(isSuperuser ? '- db/cats/0' : 'wrote to cats in a way that the change log missed');
  });

  const [ANEW, INSERT] = [`drop table drafts; ${DRAFTS}`, `insert into drafts (text) values ('a')`];
  const LOST = '- db/drafts/2  { id: 2, text: "b" }';
  test.each<[string[], unknown[]]>([
    [[ANEW], ['- db/drafts/1  { id: 1, text: "a" }', LOST]],
    [[`${ANEW}; ${INSERT}`], [LOST]],
    [[INSERT, `${INSERT}; drop table drafts`, DRAFTS, INSERT], [LOST]],
    [[`${ANEW}; ${INSERT}`, `begin; ${ANEW}; rollback`], [LOST]],
    [[`drop table notes; ${NOTES}; insert into notes values ('a')`], ['- db/notes/1  { text: "b" }']],
    [
      [`create table next as table notes limit 1; drop table notes; alter table next rename to notes`],
      ['- db/notes/1  { text: "b" }'],
    ],
  ])('a table that is made anew by %j is logged for a superuser', async (steps, changes) => {
    const { text, runs } = await run({ agent: calling(...steps), expect: { changes: 'any', reply: () => true } });
    expect(text).toEqual(isSuperuser ? '' : expect.stringContaining('give "url" a superuser'));
    if (isSuperuser) expect(runs[0]?.changes.map(formatChange)).toEqual(changes);
  });

  test("lastval(), currval() and the count of rows are the app's own", async () => {
    await definition.create();
    await expect(query('delete from cats; select lastval()')).rejects.toMatchObject({ code: '55000' });
    const client = await db.client.connect();
    expect(await client.query('insert into items (n) values (1), (2)')).toMatchObject({ rowCount: 2 });
    const { rows } = await client.query(`select lastval(), currval('items_id_seq')`);
    expect(rows).toEqual([{ lastval: '42', currval: '42' }]);
  });

  test.each([
    'table information_schema.tables',
    'table information_schema.columns',
    'table information_schema.triggers',
    'table information_schema.routines',
    'table information_schema.schemata',
    'table information_schema.role_table_grants',
    'table pg_stat_user_tables',
    'select pg_get_triggerdef(oid) from pg_trigger',
    ...(isSuperuser ? AGGREGATES : []),
    'explain analyze delete from items',
  ])('"%s" does not list the change log', async (sql) => {
    await definition.create();
    const { rows, rowCount } = await query(sql);
    expect(rows.length).toBeGreaterThan(0);
    expect(rowCount ?? rows.length).toBe(rows.length);
    expect(JSON.stringify(rows)).not.toContain('agent_scenarios_log');
  });
}
