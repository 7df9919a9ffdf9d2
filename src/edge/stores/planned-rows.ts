import type { Json, JsonObject } from '../../util/json/json';
import { getOrInsert, memoize, memoizeWeakly } from '../../util/memoize';
import { readTime } from '../../util/text/times';
import { mayBeDrawn, replaceWords } from '../../util/text/words';
import type { RowEdit } from './row-edits';
import { digestOf, steadyValue } from './steady-value';
import { keyOf, keyOfRow, type Column, type Constraint, type Table } from './tables';

const MAX_ATTEMPTS = 1000;

export interface Row {
  values: Record<string, Json>;
}

export interface PlannedRow<Of extends Table> extends Omit<RowEdit<Of>, 'values'>, Row {
  /** Its filled values are made from this. */
  name: string;
  filled: string[];
  /** The columns that other rows point to. The database may not choose these, since it would not say what it chose. */
  pointedTo: readonly string[];
}

export const rowOf = (values: JsonObject): Row => ({
  values: Object.assign(Object.create(null) as Row['values'], values),
});

export const keyIn = ({ values }: Row, columns: readonly string[]) => keyOf(columns.map((column) => values[column]));

const indexesOf = memoizeWeakly((_: readonly Row[]) => new Map<string, Map<string, Row[]>>());

export function matching<Each extends Row>(rows: readonly Each[], where: JsonObject): Each[] {
  const columns = Object.keys(where);
  const index = getOrInsert(indexesOf(rows), keyOf(columns), () => {
    const made = new Map<string, Row[]>();
    for (const row of rows) getOrInsert(made, keyIn(row, columns), () => []).push(row);
    return made;
  });
  return (index.get(keyOf(Object.values(where))) ?? []) as Each[];
}

/** `setup` or a recipe may make these anew at each start. */
const withoutIdsAndTimes = (text: string) =>
  replaceWords(text, (word) => (mayBeDrawn(word) || readTime(word) ? '' : word));

/** A scenario's edits, with values for the columns that they leave out. */
export class PlannedRows<Of extends Table> {
  readonly all: PlannedRow<Of>[];
  readonly editsOf = memoize((table: Of) => this.all.filter((row) => row.table === table));
  readonly writesOf = memoize((table: Of) => this.editsOf(table).filter(({ kind }) => kind !== 'delete'));
  readonly baseOf = memoize((table: Of) =>
    Object.values(this.base[table.name] as Record<string, JsonObject>).map(rowOf),
  );
  private readonly deletionsOf = memoize(
    (table: Of) =>
      new Map(this.editsOf(table).flatMap((row) => (row.kind === 'delete' ? [[keyOfRow(table, row.where), row]] : []))),
  );
  private readonly namesakes = new Map<string, number>();
  private readonly taken = new Map<Constraint, Set<string>>();

  constructor(
    private readonly base: JsonObject,
    edits: readonly RowEdit<Of>[],
  ) {
    this.all = edits.map((edit) => this.plan(edit));
  }

  /** A row is named by its key, or else by what it gives, so that other rows have no part in its values. */
  plan(edit: RowEdit<Of>): PlannedRow<Of> {
    const { table, kind, values } = edit;
    const key = table.key.every((column) => Object.hasOwn(values, column)) ? keyOfRow(table, values) : '';
    const isPlain = /^[\w,-]{1,24}$/.test(key) && withoutIdsAndTimes(key) === key;
    const name = isPlain ? key.replaceAll(',', '-') : digestOf(withoutIdsAndTimes(JSON.stringify(values))).slice(0, 6);
    const id = `${kind} ${table.name} ${name}`;
    const count = this.namesakes.set(id, (this.namesakes.get(id) ?? 0) + 1).get(id);
    return {
      ...edit,
      ...rowOf(values),
      name: count === 1 ? name : `${name}-${count}`,
      filled: [],
      pointedTo: [],
    };
  }

  deletionOf(table: Of, row: Row): PlannedRow<Of> | undefined {
    return this.deletionsOf(table).get(keyIn(row, table.key));
  }

  /** For rows whose values the database has chosen. */
  avoid(table: Of, rows: readonly Row[]): void {
    for (const unique of table.constraints?.filter(({ unique }) => unique) ?? [])
      for (const key of rows.map((row) => keyIn(row, unique.columns))) if (key) this.takenIn(table, unique).add(key);
  }

  /** The row's value for a column, which is made if it has none. */
  fill(row: PlannedRow<Of>, name: string): Json {
    const { table, values } = row;
    if (values[name] !== undefined) return values[name];
    const column = table.columns.find((each) => each.name === name) as Column;
    const uniques = (table.constraints ?? []).filter(({ unique, columns }) => unique && columns.includes(name));
    const taken = uniques.map((unique) => [this.takenIn(table, unique), unique.columns] as const);
    const spread = uniques.length > 0 ? parseInt(digestOf(row.name).slice(0, 5), 16) : 0;
    // A key stays small, since the ids that the app makes next follow it.
    const offset = table.key.includes(name) ? (taken[0]?.[0].size ?? 0) : spread;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      values[name] = steadyValue(table, column, row.name, offset, attempt);
      if (!taken.some(([keys, columns]) => keys.has(keyIn(row, columns)))) break;
    }
    for (const [keys, columns] of taken) keys.add(keyIn(row, columns));
    row.filled.push(name);
    return values[name] as Json;
  }

  /** What a foreign key names is taken too, since that row may yet be made. */
  private takenIn(table: Of, unique: Constraint): Set<string> {
    const pointsHere = ({ parent }: Constraint) =>
      parent?.table === table.name && `${parent.columns}` === `${unique.columns}`;
    return getOrInsert(this.taken, unique, () => {
      const rows = [...this.baseOf(table).filter((row) => !this.deletionOf(table, row)), ...this.writesOf(table)];
      const named = this.all.flatMap((row) =>
        (row.table.constraints ?? []).filter(pointsHere).map(({ columns }) => keyIn(row, columns)),
      );
      return new Set([...rows.map((row) => keyIn(row, unique.columns)), ...named].filter(Boolean));
    });
  }
}
