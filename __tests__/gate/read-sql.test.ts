import { readSql } from '../../src/edge/hooks/read-sql';

const NOTHING = { writes: false, attaches: [], creates: [] };

test.each([
  '',
  ' ; ;',
  'SELECT 1',
  'values (1); explain delete from a',
  'begin; savepoint a; release a; rollback; commit; end; detach b',
  'with a as (select 1) select last_update, deleted from a',
  'with a as (select 1) select 1 as into$1',
  'select 1 -- ; delete from a',
  '-- a note\nselect 1',
  '/* a note; delete from a */ select 1',
  'select 1 /* ; delete from a',
  "select 'it''s; delete from a'",
  'select "a""b; delete from a"',
  'select `a; delete from a`',
  'select [a; delete from a]',
  'pragma user_version',
  'pragma main.journal_mode',
  'pragma foreign_keys = on',
  'pragma table_info(optimize)',
  'pragma no_optimize; pragma optimized; pragma my_user_version = 1; pragma journal_modes = 1',
])('%j only reads', (sql) => expect(readSql(sql)).toEqual(NOTHING));

const STORED = ['journal_mode', 'application_id', 'schema_version', 'auto_vacuum', 'default_cache_size'];

test.each([
  'DELETE from a',
  'insert into a select 1',
  'create table a (b)',
  'vacuum',
  'append',
  'selects',
  'select 1; drop table a',
  'drop table a; select 1',
  'drop table a; pragma user_version',
  'drop table a; with a as (select 1) select 1',
  '-- a note\ndelete from a',
  '/* a */ delete from a /* b */',
  "select ''; delete from a; select ''",
  "select '--'; delete from a",
  'select "/*"; delete from a',
  'select `a`; delete from `a`',
  'select [a]; delete from [a]',
  "'--' select",
  'with a as (select 1) delete from b',
  'with a as (select 1) update b set c = 1',
  'with a as (select 1) replace into b select 1',
  'PRAGMA user_version = 1',
  'pragma main.user_version(1)',
  'pragma "user_version" = 1',
  'pragma [user_version] = 1',
  ...STORED.map((name) => `pragma ${name} = 1`),
  ...['optimize', 'incremental_vacuum', 'main.wal_checkpoint'].map((name) => `pragma ${name}`),
])('%j writes', (sql) => expect(readSql(sql)).toEqual({ ...NOTHING, writes: true }));

test.each([
  ["attach 'Data.db' as b", ['Data.db']],
  ['ATTACH DATABASE "a b.db" AS b', ['a b.db']],
  ["attach 'it''s.db' as b; attach '' as c", ["it's.db", '']],
  [`attach "a""b''c" as b; attach 'a""b' as c`, [`a"b''c`, 'a""b']],
  ['attach ? as b', [undefined]],
  ["attach [it's] as b", [undefined]],
  ["attach 'a' || '.db' as b", [undefined]],
  ['attach as b', [undefined]],
])('%j attaches %j', (sql, attaches) => expect(readSql(sql)).toStrictEqual({ ...NOTHING, attaches }));

test.each([
  ["VACUUM INTO 'Copy.db'", ['Copy.db']],
  ["vacuum main into 'copy.db'", ['copy.db']],
  ['vacuum into :file', [undefined]],
])('%j creates %j', (sql, creates) => expect(readSql(sql)).toStrictEqual({ ...NOTHING, creates }));
