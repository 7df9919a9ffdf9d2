import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Client } from 'pg';
import { postgresStore } from '../../src/edge/stores';
import { testPostgresStore } from './postgres';
import { seedError, serverUrl } from './support';

const url = serverUrl();

const { pool, query, changesBy } = testPostgresStore(url);

async function onServer(sql: string): Promise<string[]> {
  const client = new Client(url);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows.flatMap(Object.values);
}

const databases = () => onServer('select datname from pg_database');

test('a write beside a transaction outlives its rollback, as in production', async () => {
  async function work() {
    const client = await pool.connect();
    await client.query('begin; delete from items');
    await query(`insert into events values ('beside')`);
    await client.query('rollback');
    client.release();
  }
  expect(await changesBy(work)).toEqual(['+ db/events/3  { what: "beside" }']);
});

/** A process that makes a world, names its database, and then waits to be killed or ends its test file. */
async function otherProcess() {
  const script = `
    const { defineWorld } = require('./dist'), { postgresStore } = require('./dist/edge/stores');
    const db = postgresStore({ url: process.env.TEST_POSTGRES_URL, setup: 'create table t (id int)' });
    const name = async () => (await db.client.query('select current_database() as name')).rows[0].name;
    defineWorld({ stores: { db }, tools: (tool) => ({ name: tool({ run: name }) }) })
      .create().then((world) => world.tools.name()).then(console.log);
    setInterval(() => {}, 1000);`;
  const child = spawn(process.execPath, ['-e', script], { stdio: ['ignore', 'pipe', 'inherit'] });
  const [output] = await once(child.stdout, 'data');
  return { child, name: String(output).trim() };
}

test("what a killed process left is dropped by the next, and a live one's and a stranger's are not", async () => {
  const stranger = `agent_scenarios_${process.pid}_mine`;
  await onServer(`create database ${stranger}`);
  const [killed, live] = [await otherProcess(), await otherProcess()];
  try {
    killed.child.kill('SIGKILL');
    await once(killed.child, 'exit');
    expect(await databases()).toContain(killed.name);
    await seedError(postgresStore({ url, setup: '' }));
    const left = await databases();
    expect(left).toEqual(expect.arrayContaining([live.name, stranger]));
    expect(left.filter((name) => name.startsWith(killed.name.replace(/\d+$/, '')))).toEqual([]);
  } finally {
    live.child.kill('SIGKILL');
    await once(live.child, 'exit');
    await onServer(`drop database ${stranger}`);
    await seedError(postgresStore({ url, setup: '' }));
  }
});

test('the database in the URL is left as it was', async () => {
  expect(await onServer(`select relname from pg_class where oid >= 16384`)).toEqual([]);
});
