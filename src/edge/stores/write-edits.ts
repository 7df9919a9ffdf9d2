import type { Json, JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import { getOrInsert, memoize } from '../../util/memoize';
import { grouped } from '../../util/text/count';
import { messageOf } from '../../util/text/message-of';
import { mayBeDrawn } from '../../util/text/words';
import { keyIn, matching, PlannedRows, rowOf, type PlannedRow, type Row } from './planned-rows';
import type { RowEdit } from './row-edits';
import { keyOf, keyOfRow, valueAt, type Constraint, type Table } from './tables';

export interface RowAccess<Of extends Table> {
  /** Makes all of these or none, and checks their foreign keys at the end. */
  apply(edits: readonly RowEdit<Of>[]): unknown;
  find(table: Of, where: JsonObject): JsonObject[] | Promise<JsonObject[]>;
}

/** A row's foreign key to `table`. `where` has the columns that are `given`, under the parent's names for them. */
interface Link<Of extends Table> {
  child: PlannedRow<Of>;
  table: Of;
  where: JsonObject;
  given: string[];
  left: string[];
  isOneToOne: boolean;
}

/** Two keys share one of these if they are one slip apart, or if one may be the other from an earlier start. */
const slipsOf = (key: string) =>
  mayBeDrawn(key)
    ? ['(drawn)']
    : [key, ...[...key].map((_, at) => key.slice(0, at) + key.slice(at + 1))].map((slip) => slip.toLowerCase());

const idOf = (table: Table, where: JsonObject) => keyOf([table.name, ...Object.entries(where).flat()]);

const withKnownKey = <Each extends PlannedRow<Table>>(row: Each) =>
  Object.assign(row, { pointedTo: [...row.pointedTo, ...row.table.key] });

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
  const parents = new Map<string, Row>();
  const owners = new Map<string, Row>();
  const ownRows = new Map<Of, Row[]>();
  const slips = new Map<string, Map<string, Row>>();

  async function tried<Result>(rows: Planned[], work: () => Result): Promise<Awaited<Result>> {
    try {
      return await work();
    } catch (error) {
      throw new Error(explain(rows, messageOf(error)), { cause: error });
    }
  }

  /** A row whose deletion is still to come does not count. */
  async function find(table: Of, where: JsonObject, child: Planned): Promise<Row[]> {
    const rows = (await tried([child], () => db.find(table, where))).map(rowOf);
    return rows.filter((row) => !todoOf(table).has(plan.deletionOf(table, row) as Planned));
  }

  /** The rows that `setup` and the scenario give a table. This is first asked before any parent is made there. */
  async function ownRowsOf(table: Of, child: Planned): Promise<Row[]> {
    for (const row of table === child.table ? [] : todoOf(table)) if (row.kind !== 'delete') await write(row);
    if (ownRows.has(table)) return ownRows.get(table) as Row[];
    const isComing = (row: Planned) => row.kind === 'insert' && (begun.has(row) || todoOf(table).has(row));
    const rows = [...(await find(table, {}, child)), ...plan.writesOf(table).filter(isComing).map(withKnownKey)];
    plan.avoid(table, rows);
    ownRows.set(table, rows);
    return rows;
  }

  async function namedParent({ child, table, where }: Link<Of>): Promise<Row | undefined> {
    const known = matching(plan.writesOf(table), where)[0] ?? (await find(table, where, child))[0];
    return known ?? matching(await ownRowsOf(table, child), where)[0];
  }

  /** For a key that is left out. Of several rows none is chosen, since a row with the wrong owner can pass a test wrongly. */
  async function onlyParent({ child, table, where, left, isOneToOne }: Link<Of>): Promise<Row | undefined> {
    // Where tables need each other, making one more row would never end.
    const closing = [...(isStranger.has(child) ? begun : [child])].findLast((row) => row.table === table);
    if (closing) return closing;
    const rows = matching(await ownRowsOf(table, child), where);
    if (isOneToOne && isStranger.get(child)) return undefined;
    if (rows.length < 2) return rows[0];
    const choice = `could point to any of ${grouped(rows.length)} rows of ${table.name}`;
    throw new Error(`${child.place} leaves out ${left.join(' and ')}, which ${choice}. Give ${left.join(' and ')}.`);
  }

  /** None is made where its key may be a mistake, for the same reason. */
  function newParent({ child, table, where, given }: Link<Of>): Planned {
    const [columns, value] = [Object.keys(where), keyOf(Object.values(where))];
    const problem = `${child.place} has ${print(value)} for ${given.join(' and ')}, but`;
    if (given.length > 0) {
      if (matching(plan.baseOf(table), where).length > 0)
        throw new Error(`${problem} the scenario deletes that row of ${table.name}.`);
      const index = () =>
        (ownRows.get(table) ?? []).flatMap((row) => slipsOf(keyIn(row, columns)).map((slip) => [slip, row] as const));
      const bySlip = getOrInsert(slips, keyOf([table.name, ...columns]), () => new Map(index()));
      const near = slipsOf(value)
        .map((slip) => bySlip.get(slip))
        .find((row) => row && row !== child);
      const remedy = `If not, add that row to ${table.name}. Its key is enough.`;
      if (near)
        throw new Error(
          `${problem} ${table.name} has no such row. Did you mean ${print(keyIn(near, columns))}? ${remedy}`,
        );
    }
    const place = `the row of ${table.name} that was made for ${child.place}`;
    const row = withKnownKey(plan.plan({ table, kind: 'insert', values: where, where: {}, place }));
    isStranger.set(row, given.length > 0);
    todoOf(table).add(row);
    return row;
  }

  async function link(row: Planned, key: Constraint): Promise<void> {
    const [{ columns }, theirs] = [key, key.parent?.columns ?? []];
    const table = tables.find(({ name }) => name === key.parent?.table);
    if (!table || (row.kind === 'update' && !columns.some((column) => column in row.values))) return;
    const old = row.kind === 'update' ? valueAt(base, [row.table.name, keyOfRow(row.table, row.where)]) : undefined;
    const { values } = rowOf({ ...(old as JsonObject | undefined), ...row.values });
    const [given, left] = [columns.filter((each) => each in values), columns.filter((each) => !(each in values))];
    const isLeftToDatabase = row.table.columns.some((each) => left.includes(each.name) && !each.isRequired);
    if (isLeftToDatabase || given.some((column) => values[column] === null)) return;
    const theirOf = (column: string) => `${theirs[columns.indexOf(column)]}`;
    const where = Object.fromEntries(given.map((column) => [theirOf(column), values[column] as Json]));
    const isWithin = (each: Constraint) => each.columns.every((column) => columns.includes(column));
    const isOneToOne = (row.table.constraints ?? []).some((each) => each.unique === 'wholly' && isWithin(each));
    const [wanted, id] = [{ child: row, table, where, given, left, isOneToOne }, idOf(table, where)];
    const found = await (left.length > 0 ? onlyParent(wanted) : (parents.get(id) ?? namedParent(wanted)));
    const parent =
      found ?? (isOneToOne && left.length > 0 ? newParent(wanted) : getOrInsert(parents, id, () => newParent(wanted)));
    if (left.length === 0) parents.set(id, parent);

    const planned = 'table' in parent ? (parent as Planned) : undefined;
    if (planned && left.length > 0) planned.pointedTo = [...new Set([...planned.pointedTo, ...theirs])];
    if (planned) await write(planned);
    for (const column of left) {
      row.values[column] = planned ? plan.fill(planned, theirOf(column)) : (parent.values[theirOf(column)] as Json);
      row.filled.push(column);
    }
    if (isOneToOne && row.kind === 'insert') await takeOver(row, columns);
  }

  /** A parent's trigger may have made the row already, as one that gives each user a profile does. */
  async function takeOver(row: Planned, columns: readonly string[]): Promise<void> {
    const where = Object.fromEntries(columns.map((column) => [column, row.values[column] as Json]));
    const owner = getOrInsert(owners, idOf(row.table, where), () => row);
    if (owner !== row || matching(plan.baseOf(row.table), where).length > 0) return;
    if ((await find(row.table, where, row)).length > 0) Object.assign(row, { kind: 'update', where });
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
        if (isRequired || row.pointedTo.includes(name)) plan.fill(row, name);
      held.add(row);
      awaited.delete(row);
      if (awaited.size > 0) return;
      await tried([...held], () => db.apply([...held]));
      for (const each of held) begun.delete(each);
      held.clear();
    } catch (error) {
      refused.set(row, error);
      throw error;
    }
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
  const stuck = await writeAll([...ofKind('update'), ...ofKind('delete')]);
  const [first] = await writeAll([...stuck, ...ofKind('insert')]);
  if (first) throw refused.get(first);
}

/** A database's message may name only a constraint, and does not know which values were the scenario's. */
function explain(rows: PlannedRow<Table>[], message: string): string {
  const isNamed = (name: string) => message.includes(`"${name}"`) || message.endsWith(`: ${name}`);
  function blamedIn({ table, values }: PlannedRow<Table>): string[] {
    const named = (table.constraints ?? []).flatMap(({ name, columns }) => (isNamed(name) ? columns : []));
    const isQuoted = (name: string) =>
      message.includes(`column "${name}"`) || message.endsWith(`: ${print(`${values[name]}`)}`);
    return table.columns
      .map(({ name }) => name)
      .filter((name) => named.includes(name) || isQuoted(name) || isNamed(`${table.name}.${name}`));
  }
  const row = (rows.find((each) => blamedIn(each).length > 0) ?? rows[0]) as PlannedRow<Table>;
  const blamed = blamedIn(row);
  const filled = row.filled.filter((column) => blamed.length === 0 || blamed.includes(column));
  const told = filled
    .map((column) => ` ${column} was left out, and filled in with ${print(row.values[column])}.`)
    .join('');
  const [verb, columns] = filled.length > 0 ? ['Give the row', filled] : ['Correct', blamed];
  const remedy = columns.length > 0 ? ` ${verb} its ${columns.join(' or ')}.` : '';
  return `${row.place}: ${message.replace(/\.?$/, '.')}${told}${remedy}`;
}
