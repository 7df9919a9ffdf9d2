import { equalJson } from '../../../util/json/equal-json';
import { groupBy } from '../../../util/json/group-by';
import type { JsonObject } from '../../../util/json/json';
import { applyWrites } from '../../../core/state/apply-writes';
import type { StoreWrite } from '../../../core/state/store';
import { changedObjects, changedOutsideState, keyOfRow, missedIn, quoted, schemaChanged, valueAt } from '../tables';
import { changedRows, writesOf, type ChangedRows } from './changed-rows';
import { PageDiff, withCopy, type Snapshot } from './pages';
import { readDefinitions, valueOf, type Image, type SqliteTable } from './sqlite-schema';
import { rowOf, type Cells } from './sqlite-tables';
import { isOutOfStep } from './virtual-tables';

const outOfStep = (name: string) =>
  `The run left the index of ${name} out of step with its rows, which the state cannot show. ` +
  'If the index is meant to leave some rows out, put such a row in "setup".';

/**
 * Compares all that a copy holds at its end with what it held at its start, and with the writes that its run was judged
 * by. Returns what is wrong.
 */
export function checkCopy(
  start: Image,
  end: Snapshot,
  taken: readonly StoreWrite[],
  maySetCounters: boolean,
): string[] {
  const { schema, data } = start;
  if (taken.length === 0 && start.bytes.equals(end.bytes)) return [];
  const objects = changedObjects(schema.definitions, readDefinitions(end.db));
  if (objects.length > 0) return [schemaChanged(objects)];
  return withCopy(end.db, start.bytes, (before) => {
    const diff = new PageDiff(before, end);
    const changed = changedRows(diff, schema.tables);
    const made = changed.flatMap((rows) => writesOf(rows, data));
    const missed = disagreements(data, taken, made);
    const differs = (sql: string) => `${valueOf(before.db, sql)}` !== `${valueOf(end.db, sql)}`;
    const settingsOf = (name: string) => `select json_group_object(k, v) from main.${quoted(`${name}_config`)}`;
    const unseen = [
      ...['user_version', 'application_id'].map((name) => `pragma ${name}`).filter(differs),
      ...schema.virtualTables
        .filter(({ name, module }) => module === 'fts5' && differs(settingsOf(name)))
        .map(({ name }) => `the settings of ${name}`),
      ...changed.flatMap(retypedCells),
      ...misplacedCounters(diff, maySetCounters),
    ];
    return [
      ...(missed.length > 0 ? [missedIn(missed)] : []),
      ...(unseen.length > 0 ? [changedOutsideState(unseen)] : []),
      ...schema.virtualTables.filter((table) => isOutOfStep(diff, table)).map(({ name }) => outOfStep(name)),
    ];
  });
}

/** The tables that two lists of writes leave differently. */
function disagreements(start: JsonObject, one: readonly StoreWrite[], other: readonly StoreWrite[]): string[] {
  const [shown, real] = [applyWrites(start, one).data, applyWrites(start, other).data];
  const paths = groupBy([...one, ...other], ({ path }) => JSON.stringify(path)).keys();
  return [...paths]
    .map((path) => JSON.parse(path) as [string])
    .filter((path) => !equalJson(valueAt(shown, path), valueAt(real, path)))
    .map(([table]) => table);
}

/** Values of two types may look alike in the state, as a blob and the text '\x00' do. 1 and 1.0 are equal to SQLite too. */
function retypedCells({ table, stored, before, after }: ChangedRows): string[] {
  // Rows with no key are told apart by their places, which a deletion shifts.
  if (table.key.length === 0 && before.length > after.length) return [];
  function byKey(part: SqliteTable, rows: Cells[]) {
    return new Map(
      rows.map((cells, at) => {
        const row = rowOf(part, cells);
        const typeOf = (name: string) =>
          typeName(cells[part.columns.findIndex((each) => each.name === name)], row[name]);
        return [table.key.length > 0 ? keyOfRow(table, row) : `${at}`, { row, typeOf }];
      }),
    );
  }
  const now = byKey(table, after);
  return [...byKey(stored, before)].flatMap(([key, old]) => {
    const next = now.get(key);
    return stored.columns
      .filter(({ name }) => next && equalJson(old.row[name], next.row[name]) && old.typeOf(name) !== next.typeOf(name))
      .map(({ name }) => `the type of ${table.name}/${key}/${name}, from ${old.typeOf(name)} to ${next?.typeOf(name)}`);
  });
}

function typeName(cell: unknown, shown: unknown): string {
  if (typeof cell === 'string') return cell === shown ? 'text' : 'JSON';
  return cell === null ? 'NULL' : typeof cell === 'object' ? 'a blob' : 'a number';
}

/**
 * An insert moves an AUTOINCREMENT counter on, even one that is ignored. A counter that has gone back, or may have been
 * set, must stand at the highest id that the run has left in its table.
 */
function misplacedCounters(diff: PageDiff, maySetCounters: boolean): string[] {
  if (!diff.touches(['sqlite_sequence'])) return [];
  const [old, now] = [diff.before, diff.after].map(
    ({ db }) =>
      new Map(
        db.prepare('select name, seq from main.sqlite_sequence').raw().safeIntegers().all() as [string, bigint][],
      ),
  );
  const highest = (table: string) =>
    valueOf(diff.after.db, `select '' || ifnull(max(rowid), 0) from main.${quoted(table)}`);
  return [...new Set([...(old ?? []), ...(now ?? [])].map(([table]) => table))].flatMap((table) => {
    const [was, is] = [old?.get(table) ?? 0n, now?.get(table) ?? 0n];
    return is === was || (is > was && !maySetCounters) || (diff.touches([table]) && `${is}` === highest(table))
      ? []
      : `the next id of ${table}`;
  });
}
