// The state shows both SQL's NULL and JSON's null as null, though a query tells them apart.
import type { JsonObject } from '../../../util/json/json';
import { keyOfRow, quoted, valueAt } from '../tables';
import { jsonOfRow, parseRow, type PostgresTable } from './catalog';
import { literal } from './sql';

const keyPart = (table: PostgresTable) => ({
  ...table,
  columns: table.columns.filter(({ name }) => table.key.includes(name)),
});

/** SQL that gives one value: a list of the cells that hold JSON's null. */
export function jsonNullsOf(tables: readonly PostgresTable[]): string {
  const selects = tables.flatMap((table, at) =>
    table.columns
      .filter(({ type }) => table.key.length > 0 && /^jsonb?$/.test(type))
      .flatMap(({ name, type }) =>
        table.parts.map(
          ({ sqlName }) => `select json_build_array(${at}, ${jsonOfRow(keyPart(table))}, ${literal(name)})::text
            from only ${sqlName} r where ${type}_typeof(r.${quoted(name)}) = 'null'`,
        ),
      ),
  );
  return `select to_json(array(${selects.join(' union all ') || `select '' where false`}));`;
}

/** The cells that went from one kind of null to the other, given two answers to `jsonNullsOf`. */
export function swappedNulls(
  tables: readonly PostgresTable[],
  [before, after]: [string, string],
  states: () => JsonObject[],
): string[] {
  if (before === after) return [];
  const [old, now] = [before, after].map((list) => new Set(JSON.parse(list) as string[])) as [Set<string>, Set<string>];
  const both = states();
  return [...old, ...now]
    .filter((cell) => old.has(cell) !== now.has(cell))
    .flatMap((cell) => {
      const [at, keyCells, column] = JSON.parse(cell) as [number, string, string];
      const table = keyPart(tables[at] as PostgresTable);
      const path = [table.name, keyOfRow(table, parseRow(table, keyCells))];
      if (both.some((data) => (valueAt(data, path) as JsonObject | undefined)?.[column] !== null)) return [];
      return `${path.join('/')}/${column}, from ${old.has(cell) ? "JSON's null to NULL" : "NULL to JSON's null"}`;
    });
}
