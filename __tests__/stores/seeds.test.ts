import { sqliteStore } from '../../src/edge/stores';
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
