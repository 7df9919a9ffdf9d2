import { postgresStore, sqliteStore } from '../../src/edge/stores';
import { defineWorld } from '../../src/index';
import { loop, play, provider } from '../model/stage';
import { testPostgresSeeds } from './postgres-seeds';
import { seedSchema, testSeeds } from './seeds';

describe('PostgreSQL', () => testPostgresSeeds());

describe('SQLite', () => {
  const starter = testSeeds((more) =>
    sqliteStore({ setup: seedSchema('integer primary key', 'references PLAYERS (ID)') + more }),
  );

  test('each declared type gets a value of its kind', async () => {
    const start = starter(`create table kinds (id text primary key, a blob not null, b json not null, c real not null,
      d datetime not null, e not null, f unsigned big int not null, made_at text not null,
      "G" text not null check ("kinds"."g" in ('x', 'y')))`);
    const time = expect.stringMatching(/^2020-.*Z$/);
    expect(Object.values((await start((db) => (db.kinds = [{}]))).kinds)).toEqual([
      {
        id: 'id-44136f',
        a: expect.stringMatching(/^\\x/),
        b: {},
        c: 1,
        d: time,
        e: 'e-44136f',
        f: 1,
        made_at: time,
        G: 'x',
      },
    ]);
  });
});

test('a recording of rows in part replays on a database that is made anew, with one more row', async () => {
  const setup = `create table users (id uuid primary key default gen_random_uuid(), name text not null);
    create table orders (id uuid primary key default gen_random_uuid(), user_id uuid not null references users,
      code text not null unique, total int not null, at timestamptz not null default now());
    insert into users (name) values ('Ann')`;
  function scenarioWith(orders: object[]) {
    const db = postgresStore({ setup });
    const run = async () => JSON.stringify((await db.client.query('select * from orders where total = 40')).rows);
    const world = defineWorld({ stores: { db }, tools: (tool) => ({ add: tool({ run }) }) });
    return { world, agent: loop(), state: { db: { orders } }, expect: { changes: {}, calls: ['add'] } };
  }
  expect((await play(scenarioWith([{ total: 40 }]), 'record')).text).toBe('');
  provider.takeCount();
  expect((await play(scenarioWith([{}, { total: 40 }]), 'replay')).text).toBe('');
  expect(provider.takeCount()).toBe(0);
  expect((await play(scenarioWith([{ total: 40, code: 'other' }]), 'replay')).text).not.toBe('');
});
