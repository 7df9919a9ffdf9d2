import { copyJson } from '../../../util/json/copy-json';
import { setField, type Json, type JsonObject } from '../../../util/json/json';
import { checkSizes, parseColumn, quoted, tableOf, wholeNumberOf, type Column, type Table } from '../tables';
import { literal, type Ask } from './sql';

export interface PostgresTable extends Table {
  sqlName: string;
  columns: PostgresColumn[];
  /** The partitions that hold its rows, or else the table itself. */
  parts: Part[];
}

export interface Part {
  sqlName: string;
  oid: string;
  /** Its policies bind its owner too. */
  isForced: boolean;
  /** By column, the SQL of each that is computed as it is read. */
  virtual: [column: string, sql: string][];
}

interface PostgresColumn extends Column {
  /** Of a domain, that of its base. */
  type: string;
  isGenerated: boolean;
}

/** Of `c`, a row of pg_class, and `n`, its namespace. */
const IS_THE_APPS = `n.nspname !~ '^pg_' and n.nspname <> 'information_schema'
  and not exists (select from pg_depend where classid = 'pg_class'::regclass and objid = c.oid and deptype = 'e')`;

/** Of `r`, a row of pg_class, and `rn`, its namespace. */
export const NAME_IN_STATE = `case when rn.nspname = 'public' then r.relname::text else rn.nspname || '.' || r.relname end`;

/** SQL for the names of a table's columns with these numbers, in their order. */
const namesOf = (table: string, numbers: string) => `array(
  select attname from unnest(${numbers}) with ordinality as k(number, place), pg_attribute
  where attrelid = ${table} and attnum = k.number order by k.place)`;

/** Each domain, with itself and each domain that it is built on as `link`. */
const DOMAINS = `recursive domains(type, link, base, size, is_required) as materialized (
  select oid, oid, typbasetype, typtypmod, typnotnull from pg_type where typtype = 'd'
  union all
  select type, oid, typbasetype, typtypmod, is_required or typnotnull from domains join pg_type on oid = base where typtype = 'd')`;

const RANDOM_UUID = String.raw`'^\(?(\w+\.)?(gen_random_uuid|uuid_generate_v4|uuidv4)\(\)\)?(::[\w ]+)?$'`;

/** A random UUID is as good as a steady one, so it gives way. What a trigger assigns to is left to that trigger. */
const COLUMNS = String.raw`
  select json_build_object('name', attname, 'isGenerated', attgenerated <> '',
    'type', format_type(coalesce(nullif(t.typbasetype, 0), t.oid), null),
    'fillAs', case when fallback ~ ${RANDOM_UUID} then 'uuid' else format_type(coalesce(base, t.oid), coalesce(size, atttypmod)) end,
    'labels', (select json_agg(enumlabel order by enumsortorder) from pg_enum where enumtypid = coalesce(base, t.oid)),
    'isRequired', coalesce(fallback ~ ${RANDOM_UUID}, false) or (
      (attnotnull or is_required is true) and attidentity = ''
      and coalesce(fallback, 'NULL') ~ '^(NULL\M|auth\.uid\(\)$)'
      and not exists (
        select from pg_trigger join pg_proc p on p.oid = tgfoid,
          regexp_matches(prosrc, '(?:^|;|\m(?:begin|then|else|loop)\M|--[^\n]*\n)\s*new\."?(\w+)"?\s*:?=|\minto\s+new\."?(\w+)', 'gi') m
        where tgrelid = r.oid and tgtype & 7 = 7 and tgenabled <> 'D' and lower(coalesce(m[1], m[2])) = lower(attname))))
  from pg_attribute a join pg_type t on t.oid = atttypid left join pg_attrdef on (adrelid, adnum) = (attrelid, attnum)
    left join domains on type = atttypid and base not in (select type from domains),
    coalesce(pg_get_expr(adbin, adrelid), t.typdefault) fallback
  where attrelid = r.oid and attnum > 0 and not attisdropped order by attnum`;

const CONSTRAINTS = `
  select json_build_object('name', conname, 'columns', ${namesOf('conrelid', 'conkey')}, 'check', pg_get_expr(conbin, conrelid),
    'parent', (select json_build_object('table', ${NAME_IN_STATE}, 'columns', ${namesOf('confrelid', 'confkey')})
      from pg_class r join pg_namespace rn on rn.oid = r.relnamespace where r.oid = confrelid))
  from (select * from pg_constraint order by conname) own where conrelid = r.oid and contype in ('c', 'f') and conparentid = 0
  union all
  select json_build_object('name', conname, 'columns', array[attname], 'check', pg_get_expr(conbin, 0))
  from pg_attribute join domains on type = atttypid, lateral (select * from pg_constraint where contypid = link order by conname) own
  where attrelid = r.oid and contype = 'c'
  union all
  select json_build_object('name', relname,
    'unique', case when indisunique and indpred is null and indexprs is null then 'wholly' else 'partly' end,
    'columns', array(
      select attname from pg_attribute where attrelid = r.oid and (attnum = any((indkey::int2[])[:indnkeyatts - 1])
        or attname = any(regexp_split_to_array(pg_get_expr(indexprs, indrelid), '\\W'))) order by attnum))
  from pg_index join pg_class i on i.oid = indexrelid where indrelid = r.oid and (indisunique or indisexclusion)`;

const TABLES = `
  with ${DOMAINS}
  select json_build_object(
    'name', ${NAME_IN_STATE},
    'sqlName', format('%I.%I', rn.nspname, r.relname),
    'parts', json_agg(json_build_object(
      'sqlName', format('%I.%I', n.nspname, c.relname), 'oid', c.oid, 'isForced', c.relforcerowsecurity,
      'virtual', array(
        select json_build_array(attname, format('(%s)::%s', pg_get_expr(adbin, adrelid), format_type(atttypid, atttypmod)))
        from pg_attribute join pg_attrdef on (adrelid, adnum) = (attrelid, attnum)
        where attrelid = c.oid and attgenerated = 'v')) order by c.relname),
    'key', ${namesOf('r.oid', `(select conkey from pg_constraint where conrelid = r.oid and contype = 'p')`)},
    'columns', array(${COLUMNS}), 'constraints', array(${CONSTRAINTS}))
  from pg_class c join pg_namespace n on n.oid = c.relnamespace
    join pg_class r on r.oid = coalesce(pg_partition_root(c.oid), c.oid) join pg_namespace rn on rn.oid = r.relnamespace
  where c.relkind = 'r' and ${IS_THE_APPS}
  group by r.oid, r.relname, rn.nspname order by rn.nspname <> 'public', rn.nspname, r.relname`;

export async function readTables(ask: Ask): Promise<PostgresTable[]> {
  return (await ask(TABLES)).flat(2).map((json) => JSON.parse(json) as PostgresTable);
}

/** With these, a value's text does not depend on what the app has set for its session. */
export const FIXED_SETTINGS = [
  `timezone = 'UTC'`,
  `datestyle = 'ISO, MDY'`,
  `intervalstyle = 'postgres'`,
  `bytea_output = 'hex'`,
  `extra_float_digits = 1`,
];

export const FIX_SETTINGS = FIXED_SETTINGS.map((setting) => `set local ${setting};`).join('');

/** SQL for the row `r` as JSON. Numbers that a double would round go as text. */
export function jsonOfRow({ columns }: PostgresTable, virtual: Part['virtual'] = []): string {
  const computed = new Map(virtual);
  const cast = (type: string) => (/^(bigint|numeric)\b/.test(type) ? `::${type.replace(/^\w+/, 'text')}` : '');
  const cells = columns.map(({ name, type }) => `to_json(${computed.get(name) ?? `r.${quoted(name)}`}${cast(type)})`);
  return `to_json(array[${cells.join()}]::json[])::text`;
}

export function parseRow({ name, columns }: PostgresTable, json: string): JsonObject {
  const cells = parseColumn(json) as Json[];
  const row: Record<string, Json> = {};
  columns.forEach((column, at) => setField(row, column.name, fromPostgres(cells[at] ?? null, column.type)));
  return copyJson(row, { subject: `A row of ${name}`, frozen: true }) as JsonObject;
}

function fromPostgres(value: Json, type: string): Json {
  if (Array.isArray(value) && type.endsWith('[]')) return value.map((item: Json) => fromPostgres(item, type));
  if (typeof value !== 'string') return value;
  if (type.startsWith('bigint')) return wholeNumberOf(value);
  if (!type.startsWith('timestamp')) return value;
  // As toISOString() writes it, with microseconds only where there are any.
  return value.replace(
    /(:\d\d)(?:\.(\d+))?(?:\+00:00)?$/,
    (_, seconds: string, fraction: string = '') => `${seconds}.${fraction.padEnd(3, '0')}Z`,
  );
}

/** SQL that lets the owner see every row, or that puts the policies back in force. */
export const forcing = (tables: readonly PostgresTable[], isOn: boolean) =>
  tables
    .flatMap(({ parts }) => parts)
    .filter(({ isForced }) => isForced)
    .map(({ sqlName }) => `alter table only ${sqlName} ${isOn ? '' : 'no'} force row level security;`)
    .join('');

export async function readData(ask: Ask, tables: readonly PostgresTable[]): Promise<JsonObject> {
  const parts = tables.flatMap((table) => table.parts);
  const counts = await ask(parts.map(({ sqlName }) => `select count(*) from only ${sqlName};`).join(''));
  checkSizes(counts.flat(2).map(Number));
  const data: Record<string, Json> = {};
  for (const table of tables) {
    const selects = table.parts.map(({ sqlName }) => `select ${jsonOfRow(table)} from only ${sqlName} r`);
    const rows = (await ask(FIX_SETTINGS + selects.join(' union all '))).flat(2).map((json) => parseRow(table, json));
    setField(data, table.name, tableOf(table, rows));
  }
  return Object.freeze(data);
}

/** After rows were given their ids by hand, the next insert would otherwise draw one that is taken. */
export async function advanceSequences(ask: Ask, tables: readonly PostgresTable[]): Promise<void> {
  const candidates = tables.flatMap(({ sqlName, columns }) =>
    columns
      .filter(({ type }) => /^(smallint|integer|bigint)$/.test(type))
      .map(({ name }) => `(${literal(sqlName)}, ${literal(name)})`),
  );
  if (candidates.length === 0) return;
  const owned = `select t, c, s from (values ${candidates.join()}) v(t, c), pg_get_serial_sequence(t, c) s where s is not null`;
  const [sequences = []] = await ask(owned);
  const statements = sequences.map(
    ([table, column = '', sequence = '']) =>
      `select setval(seqrelid, top) from (select max(${quoted(column)}) top from ${table}) t, ${sequence}, pg_sequence
       where seqrelid = ${literal(sequence)}::regclass and seqincrement > 0 and top between last_value and seqmax;`,
  );
  await ask(statements.join(''));
}
