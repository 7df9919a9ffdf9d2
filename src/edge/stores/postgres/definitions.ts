// What a database holds besides the rows in its state, by name. Objects from 16384 on are the user's.
import type { Definitions } from '../tables';
import { FIX_SETTINGS } from './catalog';
import { LOG_NAME, literal, type Ask } from './sql';

/** The catalogs of this database, each with its first column, which is an object's id. Not those that ANALYZE fills. */
const CATALOGS = `
  select relname, attname from pg_class c join pg_attribute on attrelid = c.oid and attnum = 1
  where relnamespace = 'pg_catalog'::regnamespace and relkind = 'r' and not relisshared
    and has_table_privilege(c.oid, 'select') and relname !~ '^pg_(statistic(_ext_data)?|depend|largeobject)$'`;

const EXTENSIONS_TABLES = `
  select format('%s.%I', relnamespace::regnamespace, relname) from pg_class c join pg_depend on objid = c.oid
  where classid = 'pg_class'::regclass and deptype = 'e' and relkind = 'r' and has_table_privilege(c.oid, 'select')`;

/**
 * By catalog: what defines the object in its row `o`, and which rows count. None of it is an id, which would be another
 * once the same object has been declared again. Any other catalog's objects are compared by their whole rows.
 */
const DEFINED_BY: Record<string, [definition: string, condition?: string] | undefined> = {
  pg_class: [
    `relkind, relowner, relacl, relrowsecurity, relforcerowsecurity, reloptions, relpersistence, relreplident, relam,
    pg_get_indexdef(oid), pg_get_viewdef(oid), pg_get_partkeydef(oid), pg_get_expr(relpartbound, oid),
    array(select inhparent::regclass from pg_inherits where inhrelid = o.oid order by inhseqno),
    (select (indisvalid, indisclustered, indisreplident) from pg_index where indexrelid = o.oid),
    (select to_jsonb(s) - 'seqrelid' from pg_sequence s where seqrelid = o.oid),
    (select ftoptions from pg_foreign_table where ftrelid = o.oid)`,
  ],
  pg_constraint: [
    `pg_get_constraintdef(oid), array(select tgenabled from pg_trigger where tgconstraint = o.oid order by 1)`,
  ],
  pg_trigger: ['pg_get_triggerdef(oid), tgenabled', 'not tgisinternal'],
  pg_rewrite: ['pg_get_ruledef(oid), ev_enabled', `rulename <> '_RETURN'`],
  pg_policy: ['polcmd, polpermissive, polroles, pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid)'],
  pg_proc: [
    `proowner, proacl, case when prokind <> 'a' then pg_get_functiondef(oid) end,
    (select a from pg_aggregate a where aggfnoid = o.oid)`,
  ],
  pg_type: [
    `typtype, typowner, typacl, typnotnull, typdefault, format_type(typbasetype, typtypmod),
    array(select enumlabel from pg_enum where enumtypid = o.oid order by enumsortorder),
    (select rngsubtype::regtype from pg_range where rngtypid = o.oid)`,
    `typrelid = 0 and typinput <> 'array_in'::regproc`,
  ],
  pg_namespace: ['nspowner, nspacl'],
  pg_extension: ['extversion, extnamespace::regnamespace'],
  pg_event_trigger: ['evtevent, evtfoid::regproc, evtenabled, evttags'],
  pg_statistic_ext: ['pg_get_statisticsobjdef(oid)'],
};

/** These are parts of other objects, or are read as `contents`. */
const PARTS = ['pg_attrdef', 'pg_enum', 'pg_largeobject_metadata'];

/**
 * A column's number counts, since one that is dropped and added again has lost its values. Only the options that a
 * statement can set count: PGlite adds one that differs each time a column is made.
 */
const COLUMNS = `
  select 'pg_class'::regclass, attrelid, attnum, (attnum, format_type(atttypid, atttypmod), attcollation::regcollation,
    attnotnull, attidentity, attgenerated, attacl, attstorage, pg_get_expr(adbin, adrelid),
    array(select o from unnest(attoptions) o where o ~ '^n_distinct'))::text
  from pg_attribute join pg_class c on c.oid = attrelid left join pg_attrdef on (adrelid, adnum) = (attrelid, attnum)
  where attrelid >= 16384 and attnum > 0 and not attisdropped and relkind in ('r', 'p', 'f', 'c', 'v', 'm')`;

/** A server's roles are shared with whoever else uses it. */
const OF_PGLITE = `
  select 'role ' || rolname, (r, array(select roleid from pg_auth_members where member = r.oid order by 1))::text from pg_roles r
  union all select 'database ' || datname, (datdba, datacl, datconnlimit)::text from pg_database`;
const SETTINGS = `
  select 'the setting ' || split_part(setting, '=', 1), string_agg(setrole || setting, ',' order by setrole)
  from pg_db_role_setting, unnest(setconfig) setting`;

const COPY = `(select oid from pg_database where datname = current_database())`;

/** SQL that gives names with their definitions. */
export interface Readers {
  /** Quick. Its one value differs after any statement that has touched the schema. */
  stamp: string;
  schema: string;
  /** What is stored outside the state's tables. */
  contents: string;
}

export async function readersFor(ask: Ask, isEmbedded: boolean): Promise<Readers> {
  const [catalogs = [], extensionsTables = []] = await ask(`${CATALOGS}; ${EXTENSIONS_TABLES}`);
  // The schema "public", with the id 2200, is older than the user's objects.
  const own = (name: string, id: string) =>
    `from pg_catalog.${name} o where (${id} >= 16384 ${/^pg_(namespace|description)$/.test(name) ? `or ${id} = 2200` : ''})`;
  const marks = catalogs.map(([name = '', id = '']) => `select xmin::text || ctid::text ${own(name, id)}`);
  const objects = [
    ...new Set([...Object.keys(DEFINED_BY), ...catalogs.flatMap(([name = '', id]) => (id === 'oid' ? name : []))]),
  ]
    .filter((name) => !PARTS.includes(name))
    .map((name) => {
      const [definition, condition = 'true'] = DEFINED_BY[name] ?? [`to_jsonb(o) - 'oid'`];
      return `select '${name}'::regclass, oid, 0, row(${definition})::text ${own(name, 'oid')} and ${condition}`;
    });
  const schema = `${FIX_SETTINGS} set local search_path = pg_catalog;
    select type || ' ' || identity, md5((definition, description)::text)
    from (${[...objects, COLUMNS].join(' union all ')}) objects(class, id, part, definition)
      left join pg_description on (classoid, objoid, objsubid) = (class, id, part), pg_identify_object(class, id, part)
    where identity !~ '\\mpg_(temp|toast)|${LOG_NAME}' order by type <> 'table', part > 0, class <> 'pg_class'::regclass, 1`;
  const contents = [
    `select 'large object ' || oid, (lomowner, lomacl, md5(lo_get(oid)))::text from pg_largeobject_metadata`,
    `select 'materialized view ' || oid::regclass, '' from pg_class where oid >= 16384 and relkind = 'm' and relispopulated`,
    ...extensionsTables.map(
      ([name = '']) =>
        `select ${literal(`table ${name}`)}, (count(*), sum(xmin::text::bigint))::text from only ${name}`,
    ),
    isEmbedded ? `${OF_PGLITE} union all ${SETTINGS} group by 1` : `${SETTINGS} where setdatabase = ${COPY} group by 1`,
  ];
  return {
    stamp: `select md5(string_agg(mark, ',' order by mark collate "C")) from (${marks.join(' union all ')}) marks(mark)`,
    schema,
    contents: contents.join(' union all '),
  };
}

/** The schema "public" is left out of names, as in the state. */
export const definitionsIn = (rows: readonly string[][] = []): Definitions =>
  new Map(
    rows.map(([name = '', definition = '']) => [name.replace(/(?<=[ (,])(public|pg_catalog)\./g, ''), definition]),
  );
