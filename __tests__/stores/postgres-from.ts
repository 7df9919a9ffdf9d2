import { join } from 'node:path';
import { postgresStore } from '../../src/edge/stores';
import { seedError, sqlWorld, startOf, written } from './support';

/** The forms of pg_dump, with --create. */
const DUMP = String.raw`\restrict abc
SET transaction_timeout = 0;
SELECT pg_catalog.set_config('search_path', '', false);
CREATE DATABASE shop WITH TEMPLATE = template0;
ALTER DATABASE shop OWNER TO someone;
\connect shop
ALTER DATABASE shop SET "TimeZone" TO 'Asia/Tokyo';
CREATE FUNCTION public.add(integer, integer) RETURNS integer LANGUAGE sql AS $_$select $1 + $2;$_$;
ALTER FUNCTION public.add(integer, integer) OWNER TO postgres;
CREATE TABLE public.notes (id integer NOT NULL, text text);
ALTER TABLE public.notes OWNER TO "some one";
CREATE SEQUENCE public.notes_id_seq;
ALTER TABLE ONLY public.notes ALTER COLUMN id SET DEFAULT nextval('public.notes_id_seq'::regclass);
COPY public.notes (id, text) FROM stdin;
1${'\t'}it's;\tone\\
2${'\t'}\N
\.

SELECT pg_catalog.setval('public.notes_id_seq', 7, true);
ALTER TABLE ONLY public.notes ADD CONSTRAINT notes_pkey PRIMARY KEY (id);
GRANT SELECT ON TABLE public.notes TO dump_reader;
\unrestrict abc
`;

/** `superuserUrl` is for what needs roles. */
export function testPostgresFrom(url?: string, superuserUrl?: string): void {
  test('a dump loads, as Windows saves it, and setup follows it', async () => {
    const from = written({ 'dump.sql': `\uFEFF${DUMP.replaceAll('\n', '\r\n')}` });
    const db = postgresStore({ url, from, setup: `insert into notes (text) values ('é')` });
    expect(await startOf(db)).toEqual({
      notes: { 1: { id: 1, text: "it's;\tone\\" }, 2: { id: 2, text: null }, 8: { id: 8, text: 'é' } },
    });
    expect((await db.client.query('show timezone')).rows).toEqual([{ TimeZone: 'Asia/Tokyo' }]);
  });

  test('migrations load that cannot share a transaction, and an edit shows in the next store', async () => {
    const from = written({
      'm/1_a/migration.sql': `create type mood as enum ('calm'); create table a (id int primary key, mood mood);`,
      'm/2_b/migration.sql': `alter type mood add value 'glad'; insert into a values (1, 'glad'); set search_path = nowhere;`,
      'm/3_c/migration.sql': `insert into a values (2); create index concurrently on a (mood);`,
    });
    expect(Object.keys((await startOf(postgresStore({ url, from }))).a)).toEqual(['1', '2']);
    written({ 'm/3_c/migration.sql': `-- 😀\ninsert into a values (2); select '😀😀',\noops;` });
    expect(await seedError(postgresStore({ url, from }))).toMatch(
      /column "oops" does not exist, in line 3 of \S+3_c.migration\.sql: "oops;"/,
    );
  });

  test.each([
    ['select 1;\n\\i other.sql', /This is no SQL, in line 2 of \S+a\.sql.*for psql/],
    ['create table a (id int);\ncopy a from stdin;\nx\n\\.', /invalid input syntax.*in line 2 of \S+a\.sql/],
    ['select 1;\ncreate extension timescaledb;', /"timescaledb" is not available, in line 2 of \S+a\.sql/],
  ])('%j is refused with its place', async (text, message) => {
    expect(await seedError(postgresStore({ url, from: written({ 'a.sql': text }) }))).toMatch(message);
  });

  test("Supabase's migrations load, and their policies bind its roles", async () => {
    const user = '00000000-0000-0000-0000-000000000001';
    const migration = `create extension if not exists pg_graphql;
      create table notes (id int primary key, key uuid default uuid_generate_v4(), owner uuid references auth.users);
      alter table notes enable row level security;
      create policy own on notes to authenticated using (owner = auth.uid());
      alter publication supabase_realtime add table notes;`;
    const db = postgresStore({
      url: superuserUrl,
      from: join(written({ 'supabase/migrations/20240101_notes.sql': migration }), 'migrations'),
      setup: `insert into auth.users (id) values ('${user}'); insert into notes (id, owner) values (1, '${user}'), (2, null)`,
    });
    const { changesBy } = sqlWorld(db, (text) => db.client.query(text));
    expect(
      await changesBy(`set role authenticated; set request.jwt.claims = '{"sub":"${user}"}'; delete from notes`),
    ).toEqual([expect.stringMatching('- db/notes/1 ')]);
  });
}
