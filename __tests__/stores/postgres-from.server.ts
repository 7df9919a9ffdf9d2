import { execFileSync } from 'node:child_process';
import { postgresStore } from '../../src/edge/stores';
import { testPostgresFrom } from './postgres-from';
import { serverUrl, startOf, written } from './support';

const url = serverUrl();

testPostgresFrom(url, serverUrl('TEST_POSTGRES_SUPERUSER_URL'));

test.each([[[]], [['--clean', '--if-exists', '--create']], [['--inserts']]])(
  'what pg_dump %j writes loads on a server and in PGlite',
  async (flags) => {
    const psql = (at: string, sql: string) => execFileSync('psql', [at, '--quiet', '--command', sql]);
    const source = Object.assign(new URL(url), { pathname: 'dumped' }).href;
    psql(url, 'create database dumped');
    try {
      psql(
        source,
        `create extension citext; create schema app;
         create table app.notes (id int generated always as identity primary key, text citext, twice int generated always as (id * 2) stored);
         insert into app.notes (text) values (E'a;\\n\\\\.\\né'), (null);
         create function app.one(a int, b int) returns int begin atomic select 1; end;
         create materialized view counted as select count(*) from app.notes`,
      );
      const from = written({ 'dump.sql': execFileSync('pg_dump', [source, ...flags]) });
      const notes = { 1: { id: 1, text: 'a;\n\\.\né', twice: 2 }, 2: { id: 2, text: null, twice: 4 } };
      for (const at of [url, undefined])
        expect(await startOf(postgresStore({ url: at, from }))).toEqual({ 'app.notes': notes });
    } finally {
      psql(url, 'drop database dumped');
    }
  },
);
