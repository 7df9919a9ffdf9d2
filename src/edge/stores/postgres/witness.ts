import { equalJson } from '../../../util/json/equal-json';
import { isList, ownField, type Json, type JsonObject } from '../../../util/json/json';
import { keysOfFrozen } from '../../../util/json/tables';
import type { StoreWrite } from '../../../core/state/store';
import { keyOfRow, SCHEMA_CHANGED } from '../tables';
import { FIX_SETTINGS, forcing, jsonOfRow, parseRow, type PostgresTable } from './catalog';
import type { Ask } from './sql';

/** Differs after any change to what the app's schema holds. Objects from 16384 on are the user's. */
const SCHEMA_DIGEST = `
  with own as (
    select oid, relname, relnamespace, relowner, relacl, relrowsecurity, relforcerowsecurity, reloptions, relpersistence
    from pg_catalog.pg_class where oid >= 16384 and relpersistence <> 't' and relkind <> 't'),
  spaces as (select * from pg_catalog.pg_namespace where nspname !~ '^pg_')
  select md5(string_agg(part, ',' order by part)) from (
    select own::text from own
    union all select spaces::text from spaces
    union all select (attrelid, attname, atttypid, atttypmod, attcollation, attnotnull, attidentity, attacl)::text from pg_catalog.pg_attribute where attrelid >= 16384 and attrelid in (select oid from own)
    union all select (adrelid, adnum, adbin)::text from pg_catalog.pg_attrdef where adrelid in (select oid from own)
    union all select (oid, conname, convalidated, condeferrable, condeferred)::text from pg_catalog.pg_constraint where oid >= 16384 and connamespace in (select oid from spaces)
    union all select (oid, tgname, tgenabled, tgfoid, tgtype)::text from pg_catalog.pg_trigger where tgrelid in (select oid from own)
    union all select p::text from pg_catalog.pg_policy p where polrelid in (select oid from own)
    union all select (ev_class, rulename, ev_enabled, md5(ev_action::text))::text from pg_catalog.pg_rewrite where ev_class >= 16384 and ev_class in (select oid from own)
    union all select (oid, proname, md5(prosrc), prosecdef, provolatile, proowner, proacl, proconfig)::text from pg_catalog.pg_proc where oid >= 16384 and pronamespace in (select oid from spaces)
    union all select (oid, typname, typnotnull, typdefault)::text from pg_catalog.pg_type where oid >= 16384 and typnamespace in (select oid from spaces)
    union all select (objoid, objsubid, description)::text from pg_catalog.pg_description where objoid >= 16384 and objoid in (select oid from own)
    union all select s::text from pg_catalog.pg_sequence s where seqrelid in (select oid from own)
    union all select i::text from pg_catalog.pg_inherits i where inhrelid in (select oid from own)
    union all select e::text from pg_catalog.pg_enum e
    union all select a::text from pg_catalog.pg_default_acl a
    union all select (evtname, evtenabled)::text from pg_catalog.pg_event_trigger
    union all select oid::text from pg_catalog.pg_largeobject_metadata
  ) parts(part)`;

/** How a database stood when it was frozen. */
export interface Baseline {
  tables: readonly PostgresTable[];
  data: JsonObject;
  digest: string;
  /** Any row that a later transaction wrote has this or a newer one as its `xmin`. */
  firstTransaction: string;
}

export async function takeBaseline(ask: Ask): Promise<Pick<Baseline, 'digest' | 'firstTransaction'>> {
  const [digest, firstTransaction] = await ask(`${SCHEMA_DIGEST}; select pg_snapshot_xmax(pg_current_snapshot())::xid`);
  return { digest: `${digest}`, firstTransaction: `${firstTransaction}` };
}

/**
 * Compares the writes that a run was judged by with the database's own marks on its rows, which owe nothing to our
 * triggers. Resolves to what is wrong, if anything is.
 */
export async function checkWrites(ask: Ask, baseline: Baseline, writes: StoreWrite[]): Promise<string | undefined> {
  const { tables, data } = baseline;
  const writesTo = ({ name }: PostgresTable) => writes.filter(({ path }) => path[0] === name);
  const isNew = `age(r.xmin) <= age('${baseline.firstTransaction}'::xid)`;
  const selects = tables.flatMap((table) => {
    // Rows with no key cannot be looked up, so all of them are read once any is in question.
    const all = writesTo(table).length > 0 ? 'true' : `exists (select from ${table.sqlName} r where ${isNew})`;
    const rows = `json_agg(${jsonOfRow(table, 'r')}) filter (where ${table.key.length > 0 ? isNew : all})`;
    return table.parts.map(({ sqlName }) => `select count(*), ${rows} from only ${sqlName} r;`);
  });
  // In one message, since PGlite may have to bring this run's image back for each.
  const sql = `${SCHEMA_DIGEST}; begin; ${forcing(tables, false)} ${FIX_SETTINGS} ${selects.join('')} rollback`;
  const results = await ask(sql).catch(async (error: unknown) => {
    const digests = await ask(`rollback; ${SCHEMA_DIGEST}`);
    if (`${digests.flat()}` === baseline.digest) throw error;
    return digests;
  });
  const [digest, ...found] = results.flat();
  if (`${digest}` !== baseline.digest) return SCHEMA_CHANGED;
  const missed = tables.filter(
    (table) => !agrees(table, data[table.name] as Json, writesTo(table), found.splice(0, table.parts.length)),
  );
  return missed.length === 0 ? undefined : missedIn(missed.map(({ name }) => name));
}

/** `found` has, for each part of the table, its size and the rows that are in question. */
function agrees(table: PostgresTable, start: Json, writes: StoreWrite[], found: string[][]): boolean {
  const size = found.reduce((sum, [count]) => sum + Number(count), 0);
  const rows = found.flatMap(([, list]) => JSON.parse(list ?? '[]') as string[]).map((json) => parseRow(table, json));
  if (isList(start)) {
    if (writes.length === 0 && rows.length === 0) return size === start.length;
    const texts = (list: readonly Json[]) => list.map((row) => JSON.stringify(row));
    return equalJson(texts((writes.at(-1)?.value ?? start) as Json[]).sort(), texts(rows).sort());
  }
  const before = start as JsonObject;
  const written = new Map(rows.map((row) => [keyOfRow(table, row), row]));
  let expected = keysOfFrozen(before).length;
  // The last write to each key counts.
  for (const [key = '', row] of new Map(writes.map(({ path, value }) => [path[1], value]))) {
    const old = ownField(before, key);
    expected += Number(row !== undefined) - Number(old !== undefined);
    if (!equalJson(row, written.get(key) ?? (row && old))) return false;
    written.delete(key);
  }
  return size === expected && [...written].every(([key, row]) => equalJson(row, ownField(before, key)));
}

const missedIn = (tables: readonly string[]) =>
  `The run wrote to ${tables.join(', ')} in a way that the change log missed, so its changes cannot be judged. ` +
  'A statement may have turned triggers off, or emptied a table whose policies hide its rows.';
