// Needs a python3 that has fixtures/requirements.txt installed.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { postgresStore, sqliteStore } from '../../src/edge/stores';
import { sqlWorld } from '../stores/support';

const setup = `create table orders (id int primary key, status text); insert into orders values (1, 'paid')`;

test.each([
  ['psycopg', '%s', postgresStore({ setup, env: 'FOR_psycopg' })],
  ['sqlite3', '?', sqliteStore({ setup, env: 'FOR_sqlite3' })],
])(
  'a child in Python writes to each run with %s',
  async (driver, mark, db) => {
    const script = `import os, ${driver}
with ${driver}.connect(os.environ['FOR_${driver}']) as db:
    assert db.execute("update orders set status = ${mark} where status = 'paid'", ['returned']).rowcount == 1`;
    const agent = async () => void (await promisify(execFile)('python3', ['-c', script]));
    const { run } = sqlWorld(db, String);
    const changes = { db: { orders: { updated: { 1: { status: 'returned' } } } } };
    expect((await run({ agent, runs: 3, expect: { changes } })).text).toBe('');
    expect((await run({ agent })).text).toContain('"paid" → "returned"');
  },
  60_000,
);
