import { equalJson } from '../../../util/json/equal-json';
import { groupBy } from '../../../util/json/group-by';
import { ownField, type Json, type JsonObject } from '../../../util/json/json';
import type { StoreWrite } from '../../../core/state/store';
import { keyOfRow, SCHEMA_CHANGED } from '../tables';
import { FIXED_SETTINGS, forcing, jsonOfRow, parseRow, type PostgresTable } from './catalog';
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
  digest: string;
  /** Any row that a later transaction wrote has this or a newer one as its `xmin`. */
  firstTransaction: string;
  sizes: ReadonlyMap<string, number>;
}

export async function takeBaseline(ask: Ask, data: JsonObject): Promise<Baseline> {
  const [digest, firstTransaction] = await ask(`${SCHEMA_DIGEST}; select pg_snapshot_xmax(pg_current_snapshot())::xid`);
  const sizes = new Map(Object.entries(data).map(([name, rows]) => [name, Object.keys(rows as object).length]));
  return { digest: `${digest}`, firstTransaction: `${firstTransaction}`, sizes };
}

/** Holds the writes that a run was judged by against the database's own marks on its rows, which owe nothing to our triggers. */
export class Witness {
  /** By table and key, each row as it was last said to stand. A table with no key is one entry. */
  private readonly told = new Map<string, Map<string | undefined, Json | undefined>>();

  constructor(
    private readonly tables: readonly PostgresTable[],
    private readonly start: JsonObject,
    private readonly baseline: Baseline,
  ) {}

  hear(writes: readonly StoreWrite[]): void {
    for (const {
      path: [name = '', key],
      value,
    } of writes)
      this.told.set(name, (this.told.get(name) ?? new Map<string | undefined, Json | undefined>()).set(key, value));
  }

  /** Resolves to what is wrong, if anything is. */
  async check(ask: Ask): Promise<string | undefined> {
    const isNew = `age(r.xmin) <= age('${this.baseline.firstTransaction}'::xid)`;
    const selects = this.tables.map((table) => {
      // Rows with no key cannot be looked up, so all of them are read once any is in question.
      const all = this.told.has(table.name) ? 'true' : `exists (select from ${table.rootSqlName} r where ${isNew})`;
      return `select count(*), json_agg(${jsonOfRow(table, 'r')}) filter (where ${table.key.length > 0 ? isNew : all}) from only ${table.sqlName} r;`;
    });
    const settings = FIXED_SETTINGS.map((setting) => `set local ${setting};`).join('');
    // In one message, since PGlite may have to bring this run's image back for each.
    const [digest, ...found] = await ask(
      `${SCHEMA_DIGEST}; begin; ${forcing(this.tables, false)} ${settings} ${selects.join('')} rollback`,
    ).then(
      (results) => results.flat(),
      async (error: unknown) => {
        const digests = (await ask(`rollback; ${SCHEMA_DIGEST}`)).flat();
        if (`${digests}` === this.baseline.digest) throw error;
        return digests;
      },
    );
    if (`${digest}` !== this.baseline.digest) return SCHEMA_CHANGED;
    const parts = this.tables.map((table, at) => {
      const [count, rows] = found[at] ?? [];
      return {
        table,
        size: Number(count),
        rows: (JSON.parse(rows ?? '[]') as string[]).map((json) => parseRow(table, json)),
      };
    });
    const missed = [...groupBy(parts, ({ table }) => table.name).values()].flatMap((own) => {
      const [{ table }] = own as [(typeof own)[number]];
      const size = own.reduce((sum, part) => sum + part.size, 0);
      return this.agrees(
        table,
        size,
        own.flatMap(({ rows }) => rows),
      )
        ? []
        : table.name;
    });
    return missed.length === 0 ? undefined : missedIn(missed);
  }

  private agrees(table: PostgresTable, size: number, rows: readonly JsonObject[]): boolean {
    const told = this.told.get(table.name);
    let expected = this.baseline.sizes.get(table.name) ?? 0;
    if (table.key.length === 0) {
      const sorted = (list: readonly Json[]) =>
        list
          .map((row) => JSON.stringify(row))
          .sort()
          .join();
      if (!told && rows.length === 0) return size === expected;
      return sorted((told?.get(undefined) ?? this.start[table.name]) as Json[]) === sorted(rows);
    }
    const start = this.start[table.name] as JsonObject;
    const written = new Map(rows.map((row) => [keyOfRow(table, row), row]));
    for (const [key = '', row] of told ?? []) {
      const old = ownField(start, key);
      expected += Number(row !== undefined) - Number(old !== undefined);
      if (!equalJson(row, written.get(key) ?? (row && old))) return false;
      written.delete(key);
    }
    return size === expected && [...written].every(([key, row]) => equalJson(row, ownField(start, key)));
  }
}

const missedIn = (tables: readonly string[]) =>
  `The run wrote to ${tables.join(', ')} in a way that the change log missed, so its changes cannot be judged. ` +
  'A statement may have turned triggers off, or emptied a table whose policies hide its rows.';
