import { postgresStore } from '../../src/edge/stores';
import { seedSchema, testSeeds } from './seeds';

const UNIQUE =
  `text, varchar(3), char(5), uuid, smallint, int, bigint, numeric(4, 2), numeric(2, 2), numeric, real, double precision, money,
  date, time, timetz, timestamp(3), timestamptz, interval, jsonb, bytea, inet, cidr, macaddr, bit(9), varbit(9), tsvector, tiny_code`.split(
    /,\s+(?!2)/,
  );
const OTHERS = [
  'boolean',
  'json',
  'int[]',
  'mood',
  'mood[]',
  'xml',
  'point',
  'daterange',
  'big',
  'interval_kind',
  'time(0)',
];
const columns = [...UNIQUE.map((type) => `${type} unique`), ...OTHERS].map((type, at) => `c${at} ${type} not null`);

const MORE = `
  create type mood as enum ('glad', 'sad');
  create type interval_kind as enum ('month');
  create domain short as varchar(4) not null;
  create domain tiny_code as short check (char_length(value) >= 3);
  create domain big as numeric check (value > 100);
  create table kinds (id int primary key, ${columns.join()}, implied short,
    state varchar(9) not null check (state in ('on', 'off')), low numeric not null check (low <= -2.5),
    feeling mood not null, why text, check ((feeling = 'sad') = (why is not null)));
  create schema auth;
  create table auth.users (id uuid primary key default gen_random_uuid(), at timestamptz not null default now());
  create table members (id uuid primary key references auth.users, name text not null, slug text not null);
  create table posts (id uuid primary key default gen_random_uuid(), member_id uuid not null references members);
  create function welcome() returns trigger language plpgsql as
    $$ begin insert into public.members (id, name) values (new.id, 'New'); return new; end $$;
  create trigger welcome after insert on auth.users for each row execute function welcome();
  create function slug() returns trigger language plpgsql as
    $$ begin if new.slug is null then new.slug := lower(new.name); end if; return new; end $$;
  create trigger slug before insert on members for each row execute function slug();
  create table cards (id int primary key, user_id int not null references users, main boolean);
  create unique index on cards (user_id) where main;
  create table logs (id int, day int not null, user_id int not null references users, primary key (id, day)) partition by hash (day);
  create table logs_0 partition of logs for values with (modulus 1, remainder 0);`;

export function testPostgresSeeds(url?: string): void {
  const schema = seedSchema(
    'serial primary key',
    '',
    'alter table teams add foreign key (owner_id) references players;',
  );
  const start = testSeeds((more) => postgresStore({ url, setup: schema + more }))(MORE);

  test('each type gets values that fit it, and that differ where they must', async () => {
    const { kinds } = await start((db) => (db.kinds = Array(40).fill({})));
    expect(Object.keys(kinds)).toHaveLength(40);
    expect(kinds[1]).toMatchObject({ state: 'on', low: '-2.5' });
  });

  test('a random UUID gives way to a steady one, and the clock does not', async () => {
    const seed = () => start((db) => (db.posts = [{}]));
    const [one, other] = [await seed(), await seed()];
    expect(one.posts).toEqual(other.posts);
    expect(Math.abs(Date.parse(Object.values<any>(one['auth.users'])[0].at) - Date.now())).toBeLessThan(3_600_000);
  });

  test("the app's triggers keep their part", async () => {
    const id = '00000000-0000-4000-8000-000000000001';
    expect((await start((db) => (db.members[id] = { name: 'Bo' }))).members[id]).toEqual({
      id,
      name: 'Bo',
      slug: 'new',
    });
    const whole = await start((db) => ((db.posts = [{}]), (db['auth.users'] = [{}])));
    expect(await start((db) => Object.assign(db, whole))).toEqual(whole);
  });

  test('a key of the wrong form is named', async () => {
    await expect(start((db) => (db.posts = [{ member_id: 'bo' }]))).rejects.toThrow(
      /posts\/0: .*uuid.* Correct its member_id\.$/,
    );
  });

  test('a partial index does not make a key one-to-one, and a partitioned table has its keys', async () => {
    const { users } = await start((db) => ((db.cards = { 1: {}, 2: {} }), (db.logs = [{}, {}])));
    expect(Object.keys(users)).toEqual(['1']);
  });
}
