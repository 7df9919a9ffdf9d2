import { equalJson } from '../../../util/json/equal-json';
import { ownField, type JsonObject } from '../../../util/json/json';
import { applyWrites } from '../../../core/state/apply-writes';
import type { StoreWrite } from '../../../core/state/store';
import { changedObjects, keyOfRow, repeatedKey, tableOf } from '../tables';
import { PageDiff, withCopy, type Range, type Snapshot } from './pages';
import { readDefinitions, type Image, type SqliteTable } from './sqlite-schema';
import { cellReader, rowOf, type Cells } from './sqlite-tables';

/** The rows of a table's changed pages, as they were and as they are. */
export interface ChangedRows {
  table: SqliteTable;
  /** The same table, with only the columns that are stored. The earlier rows have only those. */
  stored: SqliteTable;
  before: Cells[];
  after: Cells[];
}

export function changedRows(diff: PageDiff, tables: readonly SqliteTable[]): ChangedRows[] {
  return tables.flatMap((table) => {
    if (!diff.touches(table.virtual?.shadows ?? [table.name])) return [];
    const [where, old, now] = whereChanged(diff, table) ?? ['', [[]], [[]]];
    const stored = { ...table, columns: table.columns.filter(({ isComputed }) => !isComputed) };
    const before = old.flatMap(cellReader(diff.before.db, stored, where));
    return { table, stored, before, after: now.flatMap(cellReader(diff.after.db, table, where)) };
  });
}

/** A clause that finds the rows in question, and its lists of values for each side. Nothing, if all must be read. */
function whereChanged(diff: PageDiff, table: SqliteTable): [string, bigint[][], bigint[][]] | undefined {
  const { name, key, columns, virtual, order } = table;
  if (order !== undefined) {
    const places = diff.placesIn(name);
    const clause = ` order by ${order} limit ? offset ?`;
    const limits = (ranges: Range[]) => ranges.map(([first, last]) => [last - first + 1n, first]);
    return places === 'all' ? undefined : [clause, limits(places[0]), limits(places[1])];
  }
  const isFree = (alias: string) => columns.every((column) => column.name.toLowerCase() !== alias);
  const rowid = virtual ? 'rowid' : ['rowid', '_rowid_', 'oid'].find(isFree);
  // An R*Tree keeps its coordinates apart from its rowids.
  const rowsIn = !virtual ? name : virtual.module === 'rtree' ? undefined : virtual.rowsIn;
  const ranges = key.length === 0 || !rowsIn || !rowid ? 'all' : diff.rangesIn(rowsIn);
  return ranges === 'all' ? undefined : [` where ${rowid} between ? and ?`, ranges, ranges];
}

/** `data` is the state that the earlier rows were part of. */
export function writesOf({ table, stored, before, after }: ChangedRows, data: JsonObject): StoreWrite[] {
  const { name } = table;
  const now = tableOf(
    table,
    after.map((cells) => rowOf(table, cells)),
  );
  if (table.key.length === 0) return equalJson(data[name], now) ? [] : [{ path: [name], value: now }];
  const [old, rows] = [data[name], now] as [JsonObject, JsonObject];
  const keys = new Set(before.map((cells) => keyOfRow(table, rowOf(stored, cells))));
  for (const key of Object.keys(rows)) {
    if (!keys.has(key) && Object.hasOwn(old, key)) throw repeatedKey(table, key);
    keys.add(key);
  }
  return [...keys]
    .filter((key) => !equalJson(ownField(old, key), ownField(rows, key)))
    .map((key) => ({ path: [name, key], value: ownField(rows, key) }));
}

/** Gives nothing while a table has another definition, since its rows then do not fit the state. */
export function writesSince(last: Image, now: Snapshot): { writes: StoreWrite[]; image: Image } | undefined {
  const { schema, data } = last;
  if (changedObjects(schema.definitions, readDefinitions(now.db)).some((text) => text.startsWith('table ')))
    return undefined;
  const changed = withCopy(now.db, last.bytes, (before) => changedRows(new PageDiff(before, now), schema.tables));
  const writes = changed.flatMap((rows) => writesOf(rows, data));
  return { writes, image: { schema, bytes: now.bytes, data: applyWrites(data, writes).data } };
}
