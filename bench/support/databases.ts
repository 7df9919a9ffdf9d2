import { randomUUID } from 'node:crypto';
import { runInThisContext } from 'node:vm';
import { postgresStore, sqliteStore } from 'agent-scenarios/stores';
import Sqlite from 'better-sqlite3';
import { Client } from 'pg';

/** Runs one `select`, or any number of other statements. */
export type Query = (text: string) => unknown;

const TRUNCATE = 'truncate orders, returns;';

const onSqlite = (db: Sqlite.Database) => (text: string) =>
  text.startsWith('select') ? db.prepare(text).all() : void db.exec(text);

function onPostgres(setup: string, url?: string) {
  const db = postgresStore({ setup, url });
  return { db, query: async (text: string) => (await db.client.query(text)).rows };
}

const sqlite = {
  name: 'SQLite',
  isEmbedded: true,
  clear: 'delete from orders; delete from returns;',
  store(setup: string) {
    const db = sqliteStore({ setup });
    return { db, query: onSqlite(db.client) };
  },
  async plain() {
    const db = new Sqlite(':memory:');
    return { query: onSqlite(db), close: () => db.close() };
  },
};

export const pglite = {
  name: 'PGlite',
  isEmbedded: true,
  clear: TRUNCATE,
  store: (setup: string) => onPostgres(setup),
  async plain() {
    // It cannot load in Jest's sandbox.
    const outside = (runInThisContext('process') as NodeJS.Process)
      .getBuiltinModule('node:module')
      .createRequire(__filename);
    const db = await (outside('@electric-sql/pglite') as typeof import('@electric-sql/pglite')).PGlite.create();
    return { query: async (text: string) => (await db.exec(text)).at(-1)?.rows, close: () => db.close() };
  },
};

const server = (url: string) => ({
  name: 'PostgreSQL server',
  isEmbedded: false,
  clear: TRUNCATE,
  store: (setup: string) => onPostgres(setup, url),
  async plain() {
    const name = `bench_${randomUUID().replaceAll('-', '')}`;
    const admin = new Client(url);
    await admin.connect();
    await admin.query(`create database ${name}`);
    const client = new Client(Object.assign(new URL(url), { pathname: name }).href);
    await client.connect();
    async function close() {
      await client.end();
      await admin.query(`drop database ${name}`);
      await admin.end();
    }
    return { query: async (text: string) => (await client.query(text)).rows, close };
  },
});

const url = process.env.TEST_POSTGRES_URL;

/** Each as a store, and as a `plain` database for the baseline. */
export const engines = [sqlite, pglite, ...(url ? [server(url)] : [])];
export type Engine = (typeof engines)[number];
