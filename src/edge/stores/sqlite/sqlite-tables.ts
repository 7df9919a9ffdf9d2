import { copyJson } from '../../../util/json/copy-json';
import { setField, type Json, type JsonObject } from '../../../util/json/json';
import type { Database } from '../drivers';
import type { RowEdit } from '../row-edits';
import { checkSizes, quoted, tableOf, wholeNumberOf, type Table } from '../tables';

export interface SqliteTable extends Table {
  columns: { name: string; type: string }[];
  /** Besides its primary key. */
  hasUniqueIndex: boolean;
}

const SCHEMA = `select json_group_array(sql) from (select sql from main.sqlite_master where name not glob 'sqlite_*' order by name)`;

/** The first value that a query gives. */
export const valueOf = (db: Database, sql: string): unknown => db.prepare(sql).pluck().get();

/** The schema, without SQLite's own tables, which ANALYZE makes. */
export const readSchema = (db: Database) => valueOf(db, SCHEMA) as string;

/** Virtual tables can have no triggers, and so are left out. */
export function readTables(db: Database): SqliteTable[] {
  const all = <Row>(sql: string, ...values: unknown[]) =>
    db
      .prepare(sql)
      .safeIntegers(false)
      .all(...values) as Row[];
  const [attached] = all<{ name: string }>(`select name from pragma_database_list where name not in ('main', 'temp')`);
  if (attached)
    throw new Error(`It attaches ${attached.name}, and only one database is copied. Make a store for each.`);
  const names = all<{ name: string }>(
    `select name from pragma_table_list where schema = 'main' and type = 'table' and name not glob 'sqlite_*' order by name`,
  );
  return names.map(({ name }) => {
    const columns = all<{ name: string; type: string; pk: number }>('select * from pragma_table_xinfo(?)', name);
    const inKey = columns.filter(({ pk }) => pk > 0).sort((one, other) => one.pk - other.pk);
    const unique = all(`select 1 from pragma_index_list(?) where "unique" and origin <> 'pk'`, name);
    return { name, columns, key: inKey.map((column) => column.name), hasUniqueIndex: unique.length > 0 };
  });
}

export function readData(db: Database, tables: readonly SqliteTable[]): JsonObject {
  checkSizes(tables.map(({ name }) => Number(valueOf(db, `select count(*) from ${quoted(name)}`))));
  return Object.freeze(Object.fromEntries(tables.map((table) => [table.name, readTable(db, table)])));
}

export const readTable = (db: Database, table: SqliteTable) => tableOf(table, rowReader(db, table, [])());

/** Gives the rows that have the given values in the columns `by`. */
export function rowReader(db: Database, table: SqliteTable, by: readonly string[]) {
  const statement = db
    .prepare(`select * from main.${quoted(table.name)}${whereClause(by)}`)
    .raw()
    .safeIntegers();
  return (values: readonly unknown[] = []) =>
    (statement.all(...values) as unknown[][]).map((cells) => {
      const row: Record<string, Json> = {};
      table.columns.forEach(({ name, type }, at) => setField(row, name, fromSqlite(cells[at], type)));
      return Object.freeze(row);
    });
}

const whereClause = (columns: readonly string[]) =>
  columns.length === 0 ? '' : ` where ${columns.map((column) => `${quoted(column)} is ?`).join(' and ')}`;

export function fromSqlite(value: unknown, type = ''): Json {
  if (typeof value === 'bigint') return wholeNumberOf(value);
  if (typeof value === 'number') return Number.isFinite(value) ? value : `${value}`;
  if (typeof value !== 'string') return value === null ? null : `\\x${(value as Buffer).toString('hex')}`;
  if (!/^json/i.test(type)) return value;
  try {
    return copyJson(JSON.parse(value), { subject: 'The value', frozen: true });
  } catch {
    // SQLite lets any column hold any text.
    return value;
  }
}

function toSqlite(value: Json, type = ''): unknown {
  if (typeof value === 'boolean' || Number.isSafeInteger(value)) return BigInt(value as number);
  if (typeof value === 'object') return value && JSON.stringify(value);
  const isBytes = typeof value === 'string' && /blob/i.test(type) && /^\\x([\da-f]{2})*$/i.test(value);
  return isBytes ? Buffer.from(value.slice(2), 'hex') : value;
}

export function applyEdit(db: Database, { table, kind, values, where }: RowEdit<SqliteTable>): void {
  const bound = (row: JsonObject) =>
    Object.entries(row).map(([name, value]) => toSqlite(value, table.columns.find((each) => each.name === name)?.type));
  const [name, columns] = [quoted(table.name), Object.keys(values).map(quoted)];
  const condition = whereClause(Object.keys(where));
  const inserted =
    columns.length > 0 ? `(${columns.join()}) values (${columns.map(() => '?').join()})` : 'default values';
  const sql = {
    insert: `insert into ${name} ${inserted}`,
    update: `update ${name} set ${columns.map((column) => `${column} = ?`).join()}${condition}`,
    delete: `delete from ${name}${condition}`,
  }[kind];
  db.prepare(sql).run(...bound(values), ...(kind === 'insert' ? [] : bound(where)));
}
