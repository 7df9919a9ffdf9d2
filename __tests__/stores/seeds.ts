import { randomUUID } from 'node:crypto';
import { sqlWorld } from './support';

/** `serial` is the dialect's key that numbers itself, and `later` what it needs to close a cycle of tables. */
export const seedSchema = (serial: string, ownerKey: string, later = '') => `
  create table users (id ${serial}, email varchar(40) not null unique, name text not null, note text);
  create table orders (
    id ${serial}, user_id int not null references users on delete cascade, total int not null check (total >= 10),
    status text not null check (status in ('it''s new', 'paid')), code char(2) not null unique, place int not null unique,
    paid boolean not null, helper_id int references users, kind text not null default 'plain',
    twice int generated always as (total * 2) stored);
  create table items (order_id int references orders on delete cascade, sku text, primary key (order_id, sku));
  create table parcels (id ${serial}, order_id int not null, sku text not null, foreign key (order_id, sku) references items);
  create table profiles (id ${serial}, user_id int not null unique references users, bio text not null);
  create table mails (id ${serial}, email varchar(40) not null references users (email));
  create table nodes (id int primary key, root_id int not null references nodes, next_id int references nodes);
  create table teams (id ${serial}, owner_id int not null unique ${ownerKey});
  create table players (id ${serial}, team_id int not null unique references teams);
  create table goals (id ${serial}, player_id int not null references players);
  create table accounts (id text primary key, name text not null);
  create table notes (id text primary key, account_id text not null references accounts, body text not null);
  create table odd (id int primary key, name text not null, size int not null, constraint is_even check (size % 2 = 0));
  create table spans (id int primary key, starts date not null, ends date not null,
    share numeric(3, 2) not null check (share > 0 and share < 1), debt int not null check (debt between -9 and -5),
    pin text not null check (length(pin) = 20), check (ends > starts));
  ${later}`;

/** What holds of a scenario's rows in every SQL store. `more` is a store with this SQL after the schema. */
export function testSeeds(storeWith: (more: string) => any) {
  function starter(more: string) {
    const { definition } = sqlWorld(storeWith(more), () => {});
    return async (edit: (db: any) => unknown) => {
      const world = await definition.create(({ db }: any) => void edit(db));
      expect(world).toBeUnchanged();
      return world.state.db;
    };
  }
  const ANN = randomUUID();
  const empty = starter('');
  const withAnn = starter(`
    insert into users (id, email, name) values (5, 'ann@example.com', 'Ann');
    insert into accounts values ('${ANN}', 'Ann');
    insert into orders (id, user_id, total, status, code, place, paid) values (1, 5, 10, 'paid', 'aa', 1, true);`);

  test('required columns get values that are the same everywhere, and the others are left alone', async () => {
    const { orders, users } = await empty((db) => (db.orders[7] = { total: 40 }));
    expect({ ...orders[7], paid: Number(orders[7].paid) }).toEqual({
      id: 7,
      user_id: 1,
      total: 40,
      status: "it's new",
      code: '80',
      place: 495655,
      paid: 0,
      helper_id: null,
      kind: 'plain',
      twice: 80,
    });
    expect(users).toEqual({ 1: { id: 1, email: 'email-44136f@example.com', name: 'name-44136f', note: null } });
  });

  test("a row's values do not depend on other rows, or on drawn ids and times", async () => {
    const alone = await empty(
      (db) => ((db.orders[7] = {}), (db.accounts[randomUUID()] = {}), (db.users = [{ note: `${Date.now()}` }])),
    );
    const among = await empty(
      (db) => (
        (db.orders = { 2: {}, 7: {} }),
        (db.accounts = { a: {}, [randomUUID()]: {} }),
        (db.users = [{ note: `${Date.now() + 1}` }])
      ),
    );
    expect([among.orders[7], among.users[1].name]).toEqual([alone.orders[7], alone.users[1].name]);
    expect(Object.values<any>(among.accounts)[1].name).toBe(Object.values<any>(alone.accounts)[0].name);
  });

  test('unique columns differ in many rows, which share one parent', async () => {
    const { orders, users } = await empty((db) => (db.orders = Array(200).fill({})));
    expect([orders, users].map((rows) => Object.keys(rows).length)).toEqual([200, 1]);
  });

  test("a key that is left out points to the only row, whether that is the store's or the scenario's", async () => {
    const db = await withAnn(
      (db) => ((db.orders[2] = { user_id: 99 }), (db.orders[3] = {}), (db.notes.a = {}), (db.profiles = [{}])),
    );
    expect([db.orders[3].user_id, db.notes.a.account_id, db.profiles[1].user_id]).toEqual([5, ANN, 5]);
    expect(Object.keys(db.users)).toEqual(['5', '99']);
    const replaced = await withAnn((db) => ((db.orders = [{}]), (db.users = { 8: {} }), (db.parcels = [{}])));
    expect(Object.values(replaced.orders)).toMatchObject([{ user_id: 8, id: replaced.parcels[1].order_id }]);
  });

  test('parents are made through composite keys and unique columns', async () => {
    const db = await empty(
      (db) => (
        (db.parcels[1] = { order_id: 3, sku: 'A' }),
        (db.items['3,"B,2"'] = {}),
        (db.mails[1] = { email: 'bo@x.org' })
      ),
    );
    expect(Object.keys(db.items).sort()).toEqual(['3,"B,2"', '3,A']);
    expect(db.orders[3].user_id).not.toBe(Object.values<any>(db.users).find(({ email }) => email === 'bo@x.org').id);
  });

  test('a parent that is made for want of one is not the one that another row names', async () => {
    const { orders } = await empty((db) => (db.orders = { 1: {}, 2: { user_id: 1 }, 3: { user_id: 2 } }));
    expect([1, 2]).not.toContain(orders[1].user_id);
  });

  test('each row of a one-to-one table gets a parent of its own', async () => {
    expect(Object.keys((await empty((db) => (db.profiles = [{}, {}, {}]))).users)).toHaveLength(3);
  });

  test('rows may point to themselves and to each other', async () => {
    const db = await empty(
      (db) => ((db.nodes = { 1: { next_id: 2 }, 2: { next_id: 1 }, 3: { next_id: 40 } }), (db.goals = [{}])),
    );
    expect(Object.values(db.nodes).map((node: any) => Object.values(node).join())).toEqual([
      '1,1,2',
      '2,2,1',
      '3,3,40',
      '40,40,',
    ]);
    expect([db.players, db.teams]).toEqual([{ 1: { id: 1, team_id: 1 } }, { 1: { id: 1, owner_id: 1 } }]);
  });

  test('a parent that is made does not take an id that the database has given', async () => {
    const db = await empty((db) => ((db.users = [{}, {}]), (db.mails[1] = { email: 'someone@else.org' })));
    expect(Object.keys(db.users)).toEqual(['1', '2', '3']);
  });

  test('a row that is moved to a new parent outlives the old one', async () => {
    const db = await withAnn((db) => ((db.orders[1].user_id = 70), delete db.users[5]));
    expect([Object.keys(db.users), db.orders[1].user_id]).toEqual([['70'], 70]);
  });

  test('whole rows are written as they are', async () => {
    const first = await empty((db) => ((db.parcels = [{}]), (db.players = [{}]), (db.spans[1] = {})));
    expect(await empty((db) => Object.assign(db, first))).toEqual(first);
  });

  test.each<[string, (db: any) => unknown, string | RegExp]>([
    [
      'several parents',
      (db) => ((db.users[6] = {}), (db.orders[7] = {})),
      'orders/7 leaves out user_id, which could point to any of 2 rows of users. Give user_id.',
    ],
    [
      'a mistyped key',
      (db) => (db.orders[7] = { user_id: 55 }),
      'orders/7 has "55" for user_id, but users has no such row. Did you mean "5"?',
    ],
    ['a mistyped key in an update', (db) => (db.orders[1].helper_id = 6), 'orders/1 has "6" for helper_id'],
    [
      'a mistyped part of a key',
      (db) => ((db.items['1,mug'] = {}), (db.parcels[1] = { sku: 'mugs' })),
      'Did you mean "mug"?',
    ],
    ['an id of an earlier start', (db) => (db.notes.a = { account_id: randomUUID() }), `Did you mean "${ANN}"?`],
    [
      'a deleted parent',
      (db) => (delete db.users[5], (db.orders[7] = { user_id: 5 })),
      'the scenario deletes that row of users',
    ],
    [
      'a parent that a cascade deletes',
      (db) => (delete db.users[5], (db.items['1,A'] = {})),
      'the scenario deletes that row of orders',
    ],
    [
      'a one-to-one parent that is taken',
      (db) => (db.profiles = [{}, {}]),
      /profiles\/1: .* user_id was left out, and filled in with 5\./,
    ],
    [
      'null in a required column',
      (db) => (db.orders[7] = { total: null }),
      /orders\/7: .*null.* Correct its total\.$/i,
    ],
    [
      'null in a required key',
      (db) => (db.orders[7] = { user_id: null }),
      /orders\/7: .*null.* Correct its user_id\.$/i,
    ],
    [
      'a given value that fails a check',
      (db) => (db.orders[7] = { total: 1 }),
      /orders\/7: [^.]*\. Correct its total\.$/,
    ],
    [
      'a check that is not understood',
      (db) => (db.odd[1] = {}),
      /odd\/1: [^.]*\. size was left out, and filled in with 1\. Give the row its size\.$/,
    ],
  ])('refused: %s', async (_, edit, message) => {
    await expect(withAnn(edit)).rejects.toThrow(message);
  });

  return starter;
}
