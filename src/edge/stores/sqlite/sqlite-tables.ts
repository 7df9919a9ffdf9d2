import { copyJson } from '../../../util/json/copy-json';
import { setField, type Json, type JsonObject } from '../../../util/json/json';
import type { Database } from '../drivers';
import type { RowEdit } from '../row-edits';
import { checkSizes, parseColumn, quoted, tableOf, wholeNumberOf } from '../tables';
import type { RowAccess } from '../write-edits';
import { valueOf, type SqliteTable } from './sqlite-schema';
import { readWords } from './virtual-tables';

/** A row as the driver gives it, with integers as `bigint`. */
export type Cells = unknown[];

export function readData(db: Database, tables: readonly SqliteTable[]): JsonObject {
  const sizeOf = ({ name, virtual }: SqliteTable) =>
    virtual?.content === 'none' ? 0 : Number(valueOf(db, `select count(*) from ${quoted(name)}`));
  checkSizes(tables.map(sizeOf));
  return Object.freeze(Object.fromEntries(tables.map((table) => [table.name, readTable(db, table)])));
}

export function readTable(db: Database, table: SqliteTable): Json {
  const rows = cellReader(db, table)().map((cells) => rowOf(table, cells));
  return tableOf(table, rows);
}

/** Gives the rows that meet the condition, given the values of its parameters. */
export function cellReader(db: Database, table: SqliteTable, where = ''): (values?: readonly unknown[]) => Cells[] {
  const { virtual } = table;
  if (virtual?.content === 'none') return () => readWords(db, virtual);
  const columns = table.columns.map(({ name }) => quoted(name));
  const statement = db
    .prepare(`select ${columns.join()} from main.${quoted(table.name)}${where || ' not indexed'}`)
    .raw()
    .safeIntegers();
  return (values = []) => statement.all(...values) as Cells[];
}

export function rowOf({ columns }: SqliteTable, cells: Cells): JsonObject {
  const row: Record<string, Json> = {};
  columns.forEach(({ name, type }, at) => setField(row, name, fromSqlite(cells[at], type)));
  return Object.freeze(row);
}

export const whereClause = (columns: readonly string[]) =>
  columns.length === 0 ? '' : ` where ${columns.map((column) => `${quoted(column)} is ?`).join(' and ')}`;

export function fromSqlite(value: unknown, type = ''): Json {
  if (typeof value === 'bigint') return wholeNumberOf(value);
  if (typeof value === 'number') return Number.isFinite(value) ? value : `${value}`;
  if (typeof value !== 'string') return value === null ? null : `\\x${(value as Buffer).toString('hex')}`;
  if (!/^json/i.test(type)) return value;
  try {
    return copyJson(parseColumn(value), { subject: 'The value', frozen: true });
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

const bound = ({ columns }: SqliteTable, row: JsonObject) =>
  Object.entries(row).map(([name, value]) => toSqlite(value, columns.find((each) => each.name === name)?.type));

function applyEdit(db: Database, { table, kind, values: given, where }: RowEdit<SqliteTable>): void {
  const isWritable = (name: string) => !table.columns.some((each) => each.name === name && each.isGenerated);
  const values = Object.fromEntries(Object.entries(given).filter(([name]) => isWritable(name)));
  const [name, columns] = [quoted(table.name), Object.keys(values).map(quoted)];
  const condition = whereClause(Object.keys(where));
  const inserted =
    columns.length > 0 ? `(${columns.join()}) values (${columns.map(() => '?').join()})` : 'default values';
  const sql = {
    insert: `insert into ${name} ${inserted}`,
    update: `update ${name} set ${columns.map((column) => `${column} = ?`).join()}${condition}`,
    delete: `delete from ${name}${condition}`,
  }[kind];
  if (kind !== 'update' || columns.length > 0)
    db.prepare(sql).run(...bound(table, values), ...(kind === 'insert' ? [] : bound(table, where)));
}

export const rowAccess = (db: Database): RowAccess<SqliteTable> => ({
  apply: db.transaction((edits: readonly RowEdit<SqliteTable>[]) => {
    if (edits.length > 1) db.exec('pragma defer_foreign_keys = on');
    for (const edit of edits) applyEdit(db, edit);
  }),
  find: (table, where) =>
    cellReader(db, table, whereClause(Object.keys(where)))(bound(table, where)).map((cells) => rowOf(table, cells)),
});
