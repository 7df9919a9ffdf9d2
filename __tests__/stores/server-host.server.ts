import { Client } from 'pg';
import { postgresStore } from '../../src/edge/stores';
import { ProxyThread } from '../../src/edge/stores/postgres/proxy-thread';
import { setUp } from '../../src/edge/stores/postgres/set-up';
import { calling, seedError, serverUrl, sqlWorld } from './support';

const [url, superuserUrl] = [serverUrl(), serverUrl('TEST_POSTGRES_SUPERUSER_URL')];
const admin = new Client(superuserUrl);
beforeAll(() => admin.connect());
afterAll(() => admin.end());

const column = async (sql: string): Promise<unknown[]> => (await admin.query(sql)).rows.flatMap(Object.values);
const recipe = (setup: string) => ({ from: undefined, setup: `${setup}; create table t (id int)`, isEmbedded: false });

test('a database that cannot be dropped is named, after the others have gone', async () => {
  const proxy = new ProxyThread(url, () => {});
  await proxy.call('create', 'one', []);
  await proxy.call('create', 'other', []);
  const name = `${await proxy.askOn('one')('select current_database()')}`;
  // The server refuses to drop a template.
  await admin.query(`alter database ${name} is_template true`);
  try {
    await expect(proxy.close()).rejects.toThrow(new RegExp(`${name}: cannot drop a template database`));
    const ours = `select datname from pg_database where starts_with(datname, '${name.replace(/\d+$/, '')}')`;
    expect(await column(ours)).toEqual([name]);
  } finally {
    await admin.query(`alter database ${name} is_template false`);
    await admin.query(`drop database if exists ${name}`);
  }
});

test("stores share a role that setup makes, the last drops it, and the owner's own is left alone", async () => {
  const roles = () => column(`select rolname from pg_roles where rolname in ('made', 'owned') order by 1`);
  await admin.query('create role owned');
  const [one, other] = [new ProxyThread(superuserUrl, () => {}), new ProxyThread(superuserUrl, () => {})];
  try {
    await expect(setUp(one, recipe('create role owned'))).rejects.toThrow('A role belongs to the whole server');
    for (const proxy of [one, other])
      await setUp(proxy, recipe('create role made; grant usage on schema public to made, owned'));
    await one.close();
    expect(await roles()).toEqual(['made', 'owned']);
    await other.close();
    expect(await roles()).toEqual(['owned']);
  } finally {
    await Promise.all([one.close(), other.close()]);
    await admin.query('drop role owned');
  }
});

test("the options in the server's URL hold", async () => {
  const db = postgresStore({ url: `${url}?options=-c%20work_mem%3D7MB`, setup: 'create table t (id int)' });
  await sqlWorld(db, () => {}).definition.create();
  expect((await db.client.query('show work_mem')).rows).toEqual([{ work_mem: '7MB' }]);
});

test('a run fails if its writes could not be read', async () => {
  const db = postgresStore({ url, setup: 'create table notes (id int primary key)' });
  const cut = `select pg_terminate_backend(pid, 60000) from pg_stat_activity
    where datname = current_database() and usename = current_user and pid <> pg_backend_pid()`;
  const { run } = sqlWorld(db, (text) => db.client.query(text));
  expect((await run({ agent: calling('select 1', `insert into notes values (1); ${cut}`) })).text).toContain(
    'could not be read',
  );
});

test('a role that may not create databases is told so', async () => {
  await admin.query('create role weak login');
  const message = await seedError(postgresStore({ url: url.replace(/\/\/\w+@/, '//weak@'), setup: '' }));
  expect(message).toContain('permission denied to create database');
  await admin.query('drop role weak');
});

test("a database is dropped although a process of another role's is in it for a moment", async () => {
  const proxy = new ProxyThread(url, String);
  const id = 'unfilled';
  await proxy.call('create', id, []);
  const name = `${await proxy.askOn(id)('select current_database()')}`;
  const other = new Client(superuserUrl.replace(/\w+$/, name));
  await other.connect();
  setTimeout(() => other.end(), 500);
  await proxy.call('drop', id).finally(() => proxy.close());
  expect(await column('select datname from pg_database')).not.toContain(name);
});
