import type { Json, JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import { getOrInsert, memoize } from '../../util/memoize';
import { grouped } from '../../util/text/count';
import { messageOf } from '../../util/text/message-of';
import { mayBeDrawn } from '../../util/text/words';
import { keyIn, matching, PlannedRows, rowOf, type PlannedRow, type Row } from './planned-rows';
import type { RowEdit } from './row-edits';
import { keyOf, type Constraint, type Table } from './tables';

export interface RowAccess<Of extends Table> {
  /** Makes all of these or none, and checks their foreign keys at the end. */
  apply(edits: readonly RowEdit<Of>[]): unknown;
  find(table: Of, where: JsonObject): JsonObject[] | Promise<JsonObject[]>;
}

/** Two keys share one of these if they are one slip apart, or if one may be the other from an earlier start. */
const slipsOf = (key: string) =>
  mayBeDrawn(key)
    ? ['(drawn)']
    : [key, ...[...key].map((_, at) => key.slice(0, at) + key.slice(at + 1))].map((slip) => slip.toLowerCase());

/** Writes a scenario's edits, each after the parents that it needs. Those that are missing are made. */
export async function writeEdits<Of extends Table>(
  tables: readonly Of[],
  base: JsonObject,
  edits: readonly RowEdit<Of>[],
  db: RowAccess<Of>,
): Promise<void> {
  type Planned = PlannedRow<Of>;
  const plan = new PlannedRows(base, edits);
  const todoOf = memoize((table: Of) => new Set(plan.editsOf(table)));
  const refused = new Map<Planned, unknown>();
  /** Rows that point to each other are `held` until none of them is `awaited`, and then written together. */
  const [begun, awaited, held] = [new Set<Planned>(), new Set<Planned>(), new Set<Planned>()];
  /** Each row that was made, and whether a key named it, so that it is nobody who was there before. */
  const isStranger = new Map<Row, boolean>();
  const [parents, ownRows, slips] = [
    new Map<string, Row>(),
    new Map<Of, Row[]>(),
    new Map<Constraint, Map<string, Row>>(),
  ];
  const owners = new Map<string, Row>();

  const find = async (table: Of, where: JsonObject) =>
    (await db.find(table, where)).map(rowOf).filter((row) => table.key.length === 0 || !plan.isDeleted(table, row));

  /** The rows that `setup` and the scenario give a table. This is first asked before any parent is made there. */
  async function ownRowsOf(table: Of, child: Planned): Promise<Row[]> {
    for (const row of table === child.table ? [] : todoOf(table)) if (row.kind !== 'delete') await write(row);
    if (!ownRows.has(table)) {
      const coming = plan
        .writesOf(table)
        .filter((row) => row.kind === 'insert' && (begun.has(row) || todoOf(table).has(row)));
      for (const row of coming) for (const column of table.key) row.pointedTo.add(column);
      ownRows.set(table, [...(await find(table, {})), ...coming]);
    }
    return ownRows.get(table) as Row[];
  }

  function make(table: Of, values: JsonObject, child: Planned): Planned {
    const row = plan.plan({
      table,
      kind: 'insert',
      values,
      where: {},
      place: `the row of ${table.name} that was made for ${child.place}`,
    });
    isStranger.set(row, Object.keys(values).length > 0);
    todoOf(table).add(row);
    return row;
  }

  /** It is not made where its key may be a mistake, since a row with the wrong owner can pass a test wrongly. */
  async function namedParent(child: Planned, key: Constraint, table: Of, where: JsonObject): Promise<Row> {
    const known = matching(plan.writesOf(table), where)[0] ?? (await find(table, where))[0];
    if (known) return known;
    const own = await ownRowsOf(table, child);
    const [late] = matching(own, where);
    if (late) return late;
    const [columns, value] = [Object.keys(where), keyOf(Object.values(where))];
    const refuse = (problem: string) =>
      new Error(`${child.place} has ${print(value)} for ${key.columns.join(' and ')}, but ${problem}`);
    if (matching(plan.baseOf(table), where).length > 0) throw refuse(`the scenario deletes that row of ${table.name}.`);
    const bySlip = getOrInsert(
      slips,
      key,
      () => new Map(own.flatMap((row) => slipsOf(keyIn(row, columns)).map((slip) => [slip, row]))),
    );
    const near = slipsOf(value)
      .map((slip) => bySlip.get(slip))
      .find((row) => row && row !== child);
    if (!near) return make(table, where, child);
    throw refuse(
      `${table.name} has no such row. Did you mean ${print(keyIn(near, columns))}? If not, add that row to ${table.name}. Its key is enough.`,
    );
  }

  /** Of several rows none is chosen, for the same reason. */
  async function onlyParent(child: Planned, left: string, table: Of, where: JsonObject): Promise<Row> {
    const rows = matching(await ownRowsOf(table, child), where);
    if (rows.length < 2) return rows[0] ?? make(table, where, child);
    throw new Error(
      `${child.place} leaves out ${left}, which could point to any of ${grouped(rows.length)} rows of ${table.name}. Give ${left}.`,
    );
  }

  async function link(row: Planned, key: Constraint): Promise<void> {
    const [{ columns }, theirs] = [key, key.parent?.columns ?? []];
    const table = tables.find(({ name }) => name === key.parent?.table);
    const [old] = row.kind === 'update' ? matching(plan.baseOf(row.table), row.where) : [];
    const values = columns.map((column) => (column in row.values ? row : old)?.values[column]);
    const left = columns.filter((_, at) => values[at] === undefined);
    const isLeftToDatabase = row.table.columns.some((each) => left.includes(each.name) && !each.isRequired);
    if (!table || isLeftToDatabase || values.includes(null) || (old && !columns.some((column) => column in row.values)))
      return;
    const where = Object.fromEntries(
      theirs.map((column, at) => [column, values[at]]).filter(([, value]) => value !== undefined),
    ) as JsonObject;
    const isOneToOne = row.table.constraints?.some(
      (each) => each.unique === 'wholly' && each.columns.every((column) => columns.includes(column)),
    );
    const id = keyOf([table.name, keyOf(Object.keys(where)), ...Object.values(where)]);
    let parent: Row;
    if (left.length === 0) parent = parents.get(id) ?? (await namedParent(row, key, table, where));
    else if (table === row.table) parent = row;
    else if (isOneToOne && isStranger.get(row))
      parent = await ownRowsOf(table, row).then(() => make(table, where, row));
    else parent = (!isOneToOne && parents.get(id)) || (await onlyParent(row, left.join(' and '), table, where));
    if (left.length === 0 || (!isOneToOne && parent !== row)) parents.set(id, parent);

    const planned = 'table' in parent ? (parent as Planned) : undefined;
    for (const column of theirs) planned?.pointedTo.add(column);
    if (planned) await write(planned);
    for (const column of left) {
      const their = `${theirs[columns.indexOf(column)]}`;
      row.values[column] = planned ? plan.fill(planned, their) : (parent.values[their] as Json);
      row.filled.push(column);
    }
    if (isOneToOne && row.kind === 'insert') await takeOver(row, columns);
  }

  /** A parent's trigger may have made the row already, as one that gives each user a profile does. */
  async function takeOver(row: Planned, columns: readonly string[]): Promise<void> {
    const where = Object.fromEntries(columns.map((column) => [column, row.values[column] as Json]));
    const owner = getOrInsert(owners, keyOf([row.table.name, keyOf(columns), keyIn(row, columns)]), () => row);
    if (owner !== row || matching(plan.baseOf(row.table), where).length > 0) return;
    if ((await find(row.table, where)).length > 0) Object.assign(row, { kind: 'update', where });
  }

  async function write(row: Planned): Promise<void> {
    const { table } = row;
    if (refused.has(row)) throw refused.get(row);
    if (begun.has(row) && !held.has(row)) awaited.add(row);
    if (!todoOf(table).delete(row)) return;
    begun.add(row);
    try {
      // A later clearing of its table would take the row away again.
      const [first = row] = plan.editsOf(table);
      if (table.key.length === 0 && first.kind === 'delete' && first !== row) await write(first);
      // A key that is given in part may settle a column of another.
      const given = ({ columns }: Constraint) => columns.filter((column) => column in row.values).length;
      const keys = (table.constraints ?? []).filter(({ parent }) => parent && row.kind !== 'delete');
      for (const key of keys.sort((one, other) => given(other) - given(one))) await link(row, key);
      for (const { name, isRequired } of row.kind === 'insert' ? table.columns : [])
        if (isRequired || row.pointedTo.has(name)) plan.fill(row, name);
      held.add(row);
      awaited.delete(row);
      if (awaited.size === 0) await writeHeld();
    } catch (error) {
      refused.set(row, error);
      throw error;
    }
  }

  async function writeHeld(): Promise<void> {
    try {
      await db.apply([...held]);
    } catch (error) {
      throw new Error(explain([...held], messageOf(error)));
    }
    for (const row of held) begun.delete(row);
    held.clear();
  }

  /** A constraint or a trigger may ask for another order, so what is refused is tried again once others have been made. */
  async function writeAll(rows: Planned[]): Promise<Planned[]> {
    refused.clear();
    for (const row of rows) {
      await write(row).catch(() => {
        for (const each of begun) todoOf(each.table).add(each);
        for (const set of [begun, awaited, held]) set.clear();
      });
    }
    const left = rows.filter((row) => todoOf(row.table).has(row));
    return left.length < rows.length ? writeAll(left) : left;
  }

  // A row is moved to another parent before the old one's deletion can cascade to it.
  const ofKind = (kind: Planned['kind']) => plan.all.filter((row) => row.kind === kind);
  const [first] = await writeAll([
    ...(await writeAll([...ofKind('update'), ...ofKind('delete')])),
    ...ofKind('insert'),
  ]);
  if (first) throw refused.get(first);
}

/** A database's message may name only a constraint, and does not know which values were the scenario's. */
function explain(rows: PlannedRow<Table>[], message: string): string {
  const isNamed = (name: string) => message.includes(`"${name}"`) || message.endsWith(`: ${name}`);
  const blamed = rows.map(({ table }) => [
    ...(table.constraints ?? []).flatMap(({ name, columns }) => (isNamed(name) ? columns : [])),
    ...table.columns.flatMap(({ name }) =>
      message.includes(`column "${name}"`) || isNamed(`${table.name}.${name}`) ? name : [],
    ),
  ]);
  const at = Math.max(
    0,
    blamed.findIndex((columns) => columns.length > 0),
  );
  const [{ place, filled }, columns] = [rows[at] as PlannedRow<Table>, [...new Set(blamed[at])]];
  const suspects = columns.length > 0 ? filled.filter((column) => columns.includes(column)) : filled;
  const values = suspects
    .map((column) => `${column} was left out, and filled in with ${print(rows[at]?.values[column])}. `)
    .join('');
  const remedy =
    suspects.length > 0
      ? ` ${values}Give the row its ${suspects.join(' or ')}.`
      : columns.length > 0
        ? ` Correct its ${columns.join(' or ')}.`
        : '';
  return `${place}: ${message.replace(/\.?$/, '.')}${remedy}`;
}
