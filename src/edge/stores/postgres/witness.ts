import { equalJson } from '../../../util/json/equal-json';
import { groupBy } from '../../../util/json/group-by';
import { isList, ownField, type Json, type JsonObject } from '../../../util/json/json';
import { keysOfFrozen } from '../../../util/json/tables';
import { applyWrites } from '../../../core/state/apply-writes';
import type { StoreWrite } from '../../../core/state/store';
import {
  changedObjects,
  changedOutsideState,
  keyOfRow,
  missedIn,
  schemaChanged,
  valueAt,
  type Definitions,
} from '../tables';
import { FIX_SETTINGS, forcing, jsonOfRow, parseRow, type PostgresTable } from './catalog';
import { definitionsIn, readersFor, type Readers } from './definitions';
import { jsonNullsOf, swappedNulls } from './json-nulls';
import { isMisplaced, positionsOf, readSequences, type Sequence } from './sequences';
import type { Ask } from './sql';

const WHY_MISSED =
  'A statement may have made the table anew, rewritten a column, turned its triggers off, or emptied it while policies hide its rows. ' +
  'On a server, give "url" a superuser, for whom most of that is logged. Otherwise give the world a fake of the tool that does it.';

/** How a database stood when it was frozen. */
export interface Baseline {
  readers: Readers;
  stamp: string;
  schema: Definitions;
  contents: Definitions;
  sequences: readonly Sequence[];
  jsonNulls: string;
  /** Any row that a later transaction wrote has this or a newer one as its `xmin`. */
  firstTransaction: string;
}

/** SQL in which no policy hides a row. */
const onAllRows = (tables: readonly PostgresTable[], sql: string) =>
  `begin; ${forcing(tables, false)} ${FIX_SETTINGS} ${sql} rollback`;

export async function takeBaseline(ask: Ask, tables: readonly PostgresTable[], isEmbedded: boolean): Promise<Baseline> {
  const jsonNulls = (await ask(onAllRows(tables, jsonNullsOf(tables)))).flat(2).join('');
  const [readers, sequences] = [await readersFor(ask, isEmbedded), await readSequences(ask)];
  // A server's copy of a database starts without its settings.
  const isCopied = ([name = '']: string[]) => isEmbedded || !name.startsWith('the setting ');
  const [stamp, contents, first, ...rest] = await ask(
    `${readers.stamp}; ${readers.contents}; select pg_snapshot_xmax(pg_current_snapshot())::xid; ${readers.schema}`,
  );
  return {
    readers,
    stamp: `${stamp}`,
    schema: definitionsIn(rest.at(-1)),
    contents: definitionsIn(contents?.filter(isCopied)),
    sequences,
    jsonNulls,
    firstTransaction: `${first}`,
  };
}

/**
 * Compares all that a copy holds with what it held at its start, and with the writes that its run was judged by. It goes
 * by the database's own marks on its rows, which owe nothing to our triggers. Resolves to what is wrong.
 */
export async function checkCopy(
  ask: Ask,
  { tables, data, baseline }: { tables: readonly PostgresTable[]; data: JsonObject; baseline: Baseline },
  writes: StoreWrite[],
  maySetSequences: boolean,
): Promise<string[]> {
  const { readers, sequences } = baseline;
  const byTable = groupBy(writes, ({ path }) => path[0]);
  const selects = tables.flatMap((table) => {
    // A table of the same name may be another.
    const isNewIn = table.parts.map(
      ({ oid }) => `age(r.xmin) <= age('${baseline.firstTransaction}'::xid) or r.tableoid <> ${oid}`,
    );
    // Rows with no key cannot be looked up, so all of them are read once any is in question.
    const anyNew = table.parts.map(({ sqlName }, at) => `exists (select from only ${sqlName} r where ${isNewIn[at]})`);
    const all = byTable.has(table.name) ? 'true' : anyNew.join(' or ');
    return table.parts.map(
      ({ sqlName }, at) =>
        `select count(*), json_agg(${jsonOfRow(table)}) filter (where ${table.key.length > 0 ? isNewIn[at] : all}) from only ${sqlName} r;`,
    );
  });
  const changedSchema = async () => changedObjects(baseline.schema, definitionsIn((await ask(readers.schema)).at(-1)));
  // In one message, since PGlite may have to bring this run's image back for each.
  const sql = `${readers.stamp}; ${readers.contents};
    ${onAllRows(tables, jsonNullsOf(tables) + positionsOf(sequences) + selects.join(''))}`;
  let results: string[][][];
  try {
    results = await ask(sql);
  } catch (error) {
    const objects = await ask('rollback').then(changedSchema);
    if (objects.length === 0) throw error;
    return [schemaChanged(objects)];
  }
  const [stamp, contents, ...rest] = results;
  const objects = `${stamp}` === baseline.stamp ? [] : await changedSchema();
  if (objects.length > 0) return [schemaChanged(objects)];

  const found = rest.flat();
  const run = { maySetSequences, data: () => applyWrites(data, writes).data };
  const unseen = [
    ...swappedNulls(tables, [baseline.jsonNulls, `${found.shift()}`], () => [data, run.data()]),
    ...sequences
      .filter((sequence) => isMisplaced(sequence, found.shift() ?? [], run))
      .map(({ sqlName }) => `the next value of ${sqlName.replace(/^public\./, '')}`),
    ...changedObjects(baseline.contents, definitionsIn(contents)).flatMap((change) => unshown(change, data, writes)),
  ];
  const missed = tables
    .filter(
      (table) =>
        !agrees(table, data[table.name] as Json, byTable.get(table.name) ?? [], found.splice(0, table.parts.length)),
    )
    .map(({ name }) => name);
  return [
    ...(missed.length > 0 ? [`${missedIn(missed)} ${WHY_MISSED}`] : []),
    ...(unseen.length > 0 ? [changedOutsideState(unseen)] : []),
  ];
}

/** A materialized view may be filled from its query, and a large object may come or go with the row that names it. */
function unshown(change: string, data: JsonObject, writes: readonly StoreWrite[]): string[] {
  if (change.startsWith('materialized view '))
    return change.endsWith('created') ? [] : [change.replace(/dropped$/, 'emptied')];
  const [, oid] = /^large object (\d+) was (?:created|dropped)$/.exec(change) ?? [];
  const isNamedIn = (value: Json | undefined) => JSON.stringify(value ?? null).includes(`"${oid}"`);
  return oid && writes.some(({ path, value }) => isNamedIn(value) !== isNamedIn(valueAt(data, path))) ? [] : [change];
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
