import type { RowEdit } from '../row-edits';
import { quoted } from '../tables';
import type { PostgresTable } from './catalog';
import { literal, type Ask } from './sql';

/** PostgreSQL reads each value from JSON as its column's type asks. */
export async function applyEdit(ask: Ask, { table, kind, values, where }: RowEdit<PostgresTable>): Promise<void> {
  const name = table.sqlName;
  const isWritable = (column: string) => !table.columns.some((each) => each.name === column && each.isGenerated);
  const columns = Object.keys(values).filter(isWritable).map(quoted);
  const isRow = Object.keys(where).map((column) => `t.${quoted(column)} = given.${quoted(column)}`);
  const condition = isRow.length > 0 ? `where ${isRow.join(' and ')}` : '';
  const row = kind === 'insert' ? values : { ...where, ...values };
  // Not json_populate_record(), in which a column that is left out must still meet its domain's NOT NULL.
  const types = table.columns.filter((column) => Object.hasOwn(row, column.name));
  const declared = types.map((column) => `${quoted(column.name)} ${unsized(column.type)}`).join() || 'none int';
  const given = `json_to_record(${literal(JSON.stringify(row))}) as given(${declared})`;
  const text = {
    insert: `insert into ${name} ${columns.length > 0 ? `(${columns.join()}) overriding system value` : ''} select ${columns.join()} from ${given}`,
    update: `update ${name} t set ${columns.map((column) => `${column} = given.${column}`).join()} from ${given} ${condition}`,
    delete: `delete from ${name} t using ${given} ${condition}`,
  }[kind];
  if (kind !== 'update' || columns.length > 0) await ask(text);
}

/** With no length, these two would mean a length of one. */
const unsized = (type: string) => type.replace(/^character(?=$|\[)/, 'text').replace(/^bit(?=$|\[)/, 'varbit');
