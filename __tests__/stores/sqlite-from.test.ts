import { truncateSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import Database from 'better-sqlite3';
import { sqliteStore } from '../../src/edge/stores';
import { seedError, sqlWorld, startOf, written } from './support';

const TABLE = 'create table steps (id integer primary key, name text);';
const step = (name: string) => `insert into steps (name) values ('${name}');`;
const journal = (...tags: string[]) => JSON.stringify({ entries: tags.map((tag) => ({ tag })) });

test.each<[string, Record<string, string>]>([
  ['a file as Windows saves it', { 'a.sql': `\uFEFF${TABLE}\r\n${step('é')}\r\n${step('b')}` }],
  [
    'Prisma',
    {
      'm/20240102_b/migration.sql': step('b'),
      'm/20240101_a/migration.sql': TABLE + step('é'),
      'm/20240101_a/down.sql': 'drop table steps',
      'm/migration_lock.toml': 'provider = "sqlite"',
      'm/notes.sql': step('no'),
    },
  ],
  [
    "Drizzle, in its journal's order",
    {
      'm/0001_z.sql': `${TABLE}--> statement-breakpoint\n${step('é')}`,
      'm/0001_a.sql': step('b'),
      'm/0002_dropped.sql': step('no'),
      'm/meta/_journal.json': journal('0001_z', '0001_a'),
    },
  ],
  [
    'Drizzle, with no semicolon before a breakpoint',
    {
      'm/0.sql': [TABLE, step('é'), step('b')].join('--> statement-breakpoint\n').replaceAll(';', '\n'),
      'm/meta/_journal.json': journal('0'),
    },
  ],
  [
    'numbered files',
    {
      'm/10_c.SQL': step('b'),
      'm/9_b.up.sql': step('é'),
      'm/9_b.down.sql': step('no'),
      'm/1.sql': TABLE,
      'm/._1.sql': '\0',
    },
  ],
  ['Flyway', { 'm/V10__c.sql': step('b'), 'm/V9__b.sql': TABLE + step('é') }],
  [
    'Flyway, with parts of versions, and undo and repeatable migrations',
    {
      'm/R__a.sql': step('b'),
      'm/U1.10__c.sql': step('no'),
      'm/V1.10__c.sql': step('é'),
      'm/V1_9__b.sql': TABLE,
    },
  ],
  [
    'dbmate, in the order of names',
    {
      'm/10_a.sql': `-- migrate:up transaction:false\n${TABLE + step('é')}\n-- migrate:down\n${step('no')}`,
      'm/9_b.sql': `-- migrate:up\r\n${step('b')}\r\n-- migrate:down\r\n${step('no')}`,
    },
  ],
  ['Atlas', { 'm/10_a.sql': TABLE + step('é'), 'm/9_b.sql': step('b'), 'm/atlas.sum': '' }],
  [
    'node-pg-migrate, with the way back first',
    { 'm/1_a.sql': `-- Down Migration\n${step('no')}\n-- Up Migration\n${TABLE + step('é') + step('b')}` },
  ],
  [
    'a name that only ends like a way back',
    { 'm/1_a_up.sql': TABLE + step('é'), 'm/1_a_down.sql': step('no'), 'm/2_scale_down.sql': step('b') },
  ],
  ['Diesel', { 'm/1_a/up.sql': TABLE + step('é'), 'm/1_a/down.sql': step('no'), 'm/2_b/up.sql': step('b') }],
  [
    'dbmate and goose',
    {
      'm/1.sql': `-- migrate:up\n${TABLE + step('é')}\n-- migrate:down\ndrop table steps;`,
      'm/2.sql': `-- +goose Up\n${step('b')}\n-- +goose Down\ndrop table steps;`,
    },
  ],
])('from takes %s, and setup follows', async (_, files) => {
  const { steps } = await startOf(sqliteStore({ from: written(files), setup: step('last') }));
  expect(Object.values(steps).map(({ name }: any) => name)).toEqual(['é', 'b', 'last']);
});

/** As sqlite3 writes them, for a table with AUTOINCREMENT and a virtual one. */
const OWN = `CREATE TABLE a (id integer primary key autoincrement);
CREATE TABLE b (id integer primary key, a int references a);`;
const SHADOWS = `CREATE TABLE IF NOT EXISTS 'words_data'(id INTEGER PRIMARY KEY, block BLOB);
CREATE TABLE IF NOT EXISTS 'words_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS 'words_content'(id INTEGER PRIMARY KEY, c0);
CREATE TABLE IF NOT EXISTS 'words_docsize'(id INTEGER PRIMARY KEY, sz BLOB);
CREATE TABLE IF NOT EXISTS 'words_config'(k PRIMARY KEY, v) WITHOUT ROWID;`;

test.each([
  [
    '.schema',
    `${OWN}\nCREATE TABLE sqlite_sequence(name,seq);\nCREATE VIRTUAL TABLE words USING fts5(text)\n/* words(text) */;\n${SHADOWS}
CREATE TABLE sqlite_stat1(tbl,idx,stat);`,
    1,
  ],
  [
    '.dump',
    `PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\n${OWN}\nPRAGMA writable_schema=ON;
INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table','words','words',0,'CREATE VIRTUAL TABLE words USING fts5(text)');
${SHADOWS}\nINSERT INTO words_data VALUES(1,X'');\nINSERT INTO words_data VALUES(10,X'00000000000000');
INSERT INTO words_config VALUES('version',4);\nDELETE FROM sqlite_sequence;\nINSERT INTO sqlite_sequence VALUES('a',7);
PRAGMA writable_schema=OFF;\nCOMMIT;`,
    8,
  ],
])('what %s writes loads, with foreign keys on', async (_, text, id) => {
  const db = sqliteStore({ from: written({ 'dump.sql': text }) });
  const { changesBy } = sqlWorld(db, (sql) => db.client.exec(sql));
  expect(await changesBy(`insert into a default values; insert into words values ('hello')`)).toEqual([
    `+ db/a/${id}  { id: ${id} }`,
    '+ db/words/1  { rowid: 1, text: "hello" }',
  ]);
  await expect(changesBy('insert into b values (1, 99)')).rejects.toMatchObject({
    code: 'SQLITE_CONSTRAINT_FOREIGNKEY',
  });
});

test.each<[Record<string, string | Buffer>, RegExp]>([
  [
    { 'm/1.sql': TABLE, 'm/2.sql': `-- two\n\n${step('a')}\nselect oops;` },
    /oops, in line 4 of \S+m.2\.sql: "select oops;"/,
  ],
  [{ 'a.sql': `${TABLE}\n.import a.csv steps` }, /for the sqlite3 program, and must go, in line 2 of/],
  [{ 'a.sql': `begin; ${TABLE}` }, /left a transaction open/],
  [{ 'a.sql': Buffer.from(`\uFEFF${TABLE}`, 'utf16le') }, /a\.sql is not text in UTF-8/],
  [{ 'a.sql': Buffer.from(TABLE, 'utf16le') }, /a\.sql is not text in UTF-8/],
  [{ 'a.sql': Buffer.from(TABLE + step('é'), 'latin1') }, /a\.sql is not text in UTF-8/],
  [{ 'a.db': new Database().exec(TABLE).serialize() }, /a\.db is a database of SQLite.*\.dump/],
  [{ 'a.sql': `${TABLE}\r-- two\r${step('a')}` }, /a\.sql ends its lines with CR alone/],
  [{ 'a.dump': 'PGDMP\x01' }, /pg_restore/],
  [{ 'a.gz': gzipSync(TABLE) }, /gunzip/],
  [{ 'm/meta/_journal.json': '<<<<<<< HEAD' }, /_journal\.json is not a journal/],
  [{ 'm/meta/_journal.json': journal('0_gone') }, /"0_gone\.sql" is in the journal, but not in/],
])('bad input %# is refused with its cause', async (files, message) => {
  expect(await seedError(sqliteStore({ from: written(files) }))).toMatch(message);
});

test.each<[string, string[], string, string?]>([
  ['Prisma 8', ['app/20270101_a/ops.json'], '20270101_a is a migration of Prisma 8'],
  ['Knex', ['1.ts'], '1.ts is not SQL'],
  ['goose with Go', ['1_a.sql', '2_b.go'], '2_b.go is not SQL'],
  ['Alembic', ['env.py'], 'has no migration in SQL'],
  ['Sqitch', ['a.sql', 'sqitch.plan'], 'sqitch.plan decides what is run'],
  ['Liquibase', ['1.sql', 'db.changelog-master.yaml'], 'yaml decides what is run'],
  ['Postgrator', ['1.do.sql', '1.undo.sql'], '1.undo.sql has the same number as 1.do.sql'],
  ['a seed beside migrations', ['1.sql', 'seed.sql'], 'seed.sql has no number'],
  ["Flyway's baseline", ['B2__a.sql', 'V1__a.sql'], 'B2__a.sql is none of'],
  ["Flyway's callback", ['afterMigrate.sql', 'V1__a.sql'], 'afterMigrate.sql is none of'],
  ["Flyway's folders", ['V1__a.sql', 'later/V2__b.sql'], 'later is a folder'],
  ["Flyway's placeholder", ['V1__a.sql'], 'has a placeholder', step('${name}')],
  ['a folder with no SQL', ['1_a/up.sql', '2_b/up.js'], '2_b has no up.sql'],
  ['folders in two orders', ['9_a/up.sql', '10_b/up.sql'], 'one place by its number'],
  ['sql-migrate', ['1.sql'], 'line 2 of', `${TABLE}\n-- +migrate Down\ndrop table steps;`],
  ['tern', ['1.sql'], 'line 2 of', `${TABLE}\n---- create above / drop below ----\ndrop table steps;`],
  ['MyBatis', ['1.sql'], 'line 2 of', `${TABLE}\n-- //@UNDO\ndrop table steps;`],
  ['SQL before a section', ['1.sql'], 'there is SQL before it', `${TABLE}\n-- migrate:up\n`],
  ['a second section of goose', ['1.sql'], 'is not one section', '-- +goose Up\n-- +goose Down\n-- +goose Up'],
  ['a second section of dbmate', ['1.sql'], 'is not one section', '-- migrate:up\n-- migrate:down\n'.repeat(2)],
])('from does not guess at %s', async (_, names, cause, text = TABLE) => {
  const from = written(Object.fromEntries(names.map((name) => [`m/${name}`, text])));
  const message = await seedError(sqliteStore({ from }));
  expect(message).toContain(cause);
  expect(message).toContain("run the project's own migrator");
});

test('a path that leads nowhere, and a file past the limit, are refused', async () => {
  const from = written({ 'a.sql': '' });
  expect(await seedError(sqliteStore({ from: `${from}x` }))).toContain(`There is nothing at ${from}x`);
  truncateSync(from, 201 * 2 ** 20);
  expect(await seedError(sqliteStore({ from }))).toContain('past the limit of 200 MB');
});
