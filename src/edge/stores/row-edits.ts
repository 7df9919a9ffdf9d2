import { equalJson } from '../../util/json/equal-json';
import { isList, isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import { formatPath } from '../../util/json/path';
import { print } from '../../util/json/print';
import { suggest } from '../../util/text/suggest';
import { keyOfRow, valuesOfKey, type Table } from './tables';

/** A statement that brings a database nearer to a scenario's starting data. */
export interface RowEdit<Of extends Table> {
  table: Of;
  kind: 'insert' | 'update' | 'delete';
  /** The columns to write. */
  values: JsonObject;
  /** The key of the row to update or delete. With no column, every row. */
  where: JsonObject;
  place: string;
}

/** What leads from a store's own data to that which a scenario wants. A table that `wanted` lacks is left as it is. */
export function editsBetween<Of extends Table>(
  tables: readonly Of[],
  base: JsonObject,
  wanted: JsonObject,
): RowEdit<Of>[] {
  return Object.entries(wanted).flatMap(([name, rows]) => {
    const table = tables.find((each) => each.name === name);
    if (!table) throw new Error(`There is no table ${print(name)}. ${suggest(name, Object.keys(base))}`);
    return rows === base[name] ? [] : editsOf(table, base[name] ?? {}, rows);
  });
}

function editsOf<Of extends Table>(table: Of, before: Json, after: Json): RowEdit<Of>[] {
  if (typeof after !== 'object' || after === null)
    throw new Error(`${table.name} must be an object of rows by key, or a list of rows, not ${print(after)}.`);
  const edit = (kind: RowEdit<Of>['kind'], at: string, values: JsonObject, old: JsonObject = {}): RowEdit<Of> => {
    const where = Object.fromEntries(table.key.map((column) => [column, old[column] ?? null]));
    return { table, kind, values, where, place: formatPath([table.name, at]) };
  };
  const rows = Object.entries(after).map(([at, row]) => [at, checkedRow(table, at, row, !isList(after))] as const);
  if (isList(before)) {
    const keepsAll = before.every((row, at) => equalJson(row, rows[at]?.[1]));
    const inserts = rows.slice(keepsAll ? before.length : 0).map(([at, row]) => edit('insert', at, row));
    return keepsAll ? inserts : [edit('delete', '*', {}), ...inserts];
  }

  const left = new Map(Object.entries(before as Record<string, JsonObject>));
  const writes = rows.flatMap(([at, row]) => {
    const key = keyOfRow(table, row);
    const old = left.get(key);
    left.delete(key);
    if (!old) return edit('insert', at, row);
    const changed = Object.entries(row).filter(([column, value]) => !equalJson(value, ownField(old, column)));
    return changed.length === 0 ? [] : edit('update', at, Object.fromEntries(changed), old);
  });
  return [...[...left].map(([key, old]) => edit('delete', key, {}, old)), ...writes];
}

function checkedRow(table: Table, at: string, given: Json, isByKey: boolean): JsonObject {
  const refuse = (problem: string) => new Error(`${formatPath([table.name, at])} ${problem}`);
  if (!isRecord(given)) throw refuse(`must be a row, not ${print(given)}.`);
  const columns = table.columns.map(({ name }) => name);
  const stray = Object.keys(given).find((name) => !columns.includes(name));
  if (stray !== undefined) throw refuse(`sets ${print(stray)}, which is no column. ${suggest(stray, columns)}`);
  if (!isByKey || table.key.length === 0) return given;
  const parts = table.key.length > 1 ? valuesOfKey(at) : [at];
  const row = {
    ...Object.fromEntries(table.key.slice(0, parts.length).map((name, place) => [name, `${parts[place]}`])),
    ...given,
  };
  if (keyOfRow(table, row) === at) return row;
  throw refuse(`stands under a key that is not its own. Make it agree with ${table.key.join(' and ')}.`);
}
