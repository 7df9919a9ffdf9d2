import type { JsonObject } from '../../../util/json/json';
import type { RowEdit } from '../row-edits';
import { quoted } from '../tables';
import type { RowAccess } from '../write-edits';
import { FIX_SETTINGS, jsonOfRow, parseRow, type PostgresTable } from './catalog';
import { literal, type Ask } from './sql';

export const rowAccess = (ask: Ask): RowAccess<PostgresTable> => ({
  apply(edits) {
    const [last = '', ...others] = edits.flatMap(statementOf).reverse();
    // A foreign key is checked at the end of a statement, even if it cannot be deferred.
    const first = others.map((text, at) => `edit_${at} as (${text})`).join();
    return ask(first ? `with ${first} ${last}` : last);
  },
  async find(table, where) {
    const rows = await ask(
      `${FIX_SETTINGS} select ${jsonOfRow(table)} from ${table.sqlName} r, ${given(table, where)} ${conditionOf(where)}`,
    );
    return rows.flat(2).map((json) => parseRow(table, json));
  },
});

function statementOf({ table, kind, values, where }: RowEdit<PostgresTable>): string | [] {
  const name = table.sqlName;
  const isWritable = (column: string) => !table.columns.some((each) => each.name === column && each.isGenerated);
  const columns = Object.keys(values).filter(isWritable).map(quoted);
  const row = given(table, kind === 'insert' ? values : { ...where, ...values });
  if (kind === 'update' && columns.length === 0) return [];
  return {
    insert: `insert into ${name} ${columns.length > 0 ? `(${columns.join()}) overriding system value` : ''} select ${columns.join()} from ${row}`,
    update: `update ${name} r set ${columns.map((column) => `${column} = given.${column}`).join()} from ${row} ${conditionOf(where)}`,
    delete: `delete from ${name} r using ${row} ${conditionOf(where)}`,
  }[kind];
}

const conditionOf = (where: JsonObject) =>
  `where ${
    Object.keys(where)
      .map((column) => `r.${quoted(column)} = given.${quoted(column)}`)
      .join(' and ') || 'true'
  }`;

/** PostgreSQL reads each value from JSON as its column's type asks. */
function given(table: PostgresTable, row: JsonObject): string {
  // Not json_populate_record(), in which a column that is left out must still meet its domain's NOT NULL.
  const types = table.columns.filter((column) => Object.hasOwn(row, column.name));
  const declared = types.map((column) => `${quoted(column.name)} ${unsized(column.type)}`).join() || 'none int';
  return `json_to_record(${literal(JSON.stringify(row))}) as given(${declared})`;
}

/** With no length, these two would mean a length of one. */
const unsized = (type: string) => type.replace(/^character(?=$|\[)/, 'text').replace(/^bit(?=$|\[)/, 'varbit');
