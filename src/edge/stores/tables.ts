import type { Tables } from '../../core/state/store';
import type { Json, JsonObject } from '../../util/json/json';
import { ownField, setField } from '../../util/json/json';
import { print } from '../../util/json/print';
import { emptyTable } from '../../util/json/tables';
import { grouped } from '../../util/text/count';

export const MAX_ROWS = 500_000;

const MAX_NAMED = 5;

function named(places: readonly string[]): string {
  const all = [...new Set(places)];
  const rest = all.length > MAX_NAMED ? ` and ${grouped(all.length - MAX_NAMED)} more` : '';
  return all.slice(0, MAX_NAMED).join(', ') + rest;
}

const USE_SETUP = 'If that is meant, make the change in "setup".';

export const schemaChanged = (objects: readonly string[]) =>
  `The database's schema was changed during the run, which its state cannot show: ${named(objects)}. ${USE_SETUP}`;

export const changedOutsideState = (things: readonly string[]) =>
  `The run changed what the database's state cannot show: ${named(things)}. ${USE_SETUP}`;

export const missedIn = (tables: readonly string[]) =>
  `The run wrote to ${named(tables)} in a way that the change log missed, so its changes cannot be judged.`;

/** By the kind and name of each object in a schema, a text that differs if the object does. */
export type Definitions = ReadonlyMap<string, string>;

export const changedObjects = (before: Definitions, after: Definitions) =>
  [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => before.get(name) !== after.get(name))
    .map((name) => `${name} was ${!before.has(name) ? 'created' : after.has(name) ? 'altered' : 'dropped'}`);

export const LEFT_OPEN =
  'A transaction was still open at the end, so its writes cannot be judged. Commit it or roll it back.';

export const writtenLate = (places: readonly string[]) =>
  `The run's copy was written to after the run had ended, in ${named(places)}. ` +
  'Await all work before the agent returns.';

export interface Table {
  /** As in the state. */
  name: string;
  /** The columns of its primary key. With none, it is a list of rows in the state. */
  key: readonly string[];
  columns: readonly Column[];
  constraints?: readonly Constraint[];
}

export interface Column {
  name: string;
  type: string;
  /** A new row must be given a value for it. */
  isRequired?: boolean;
  /** The type of a value that is filled in, where `type` says too little. */
  fillAs?: string;
  /** Of an enum. */
  labels?: readonly string[] | null;
}

export interface Constraint {
  /** As the database's errors have it. */
  name: string;
  columns: readonly string[];
  /** The SQL of a check. */
  check?: string | null;
  /** `partly`: only in some rows, or by an expression. */
  unique?: 'wholly' | 'partly' | null;
  /** What a foreign key points to. */
  parent?: { table: string; columns: readonly string[] } | null;
}

/** What a column of this type holds in the state. */
type Stored<Value> = Value extends Date | Uint8Array ? string : Value extends bigint ? number | string : Value;

/** The state of a database, from the type of each table's row. A list of rows stands for a table with no primary key. */
export type TablesOf<Rows> = {
  [Name in keyof Rows]: Rows[Name] extends readonly (infer Row)[] ? RowOf<Row>[] : Record<string, RowOf<Rows[Name]>>;
} & Tables;

type RowOf<Row> = { [Column in keyof Row]: Stored<Row[Column]> };

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- with no types given, rules and recipes must be free to read any column
export type UntypedTables = Record<string, any>;

export const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;

/** The values of a composite key are joined by commas, as in `7,ABC`. */
export function keyOf(values: readonly (Json | undefined)[]): string {
  const texts = values.map((value) => (typeof value === 'string' ? value : JSON.stringify(value)));
  return texts.map((text) => (texts.length > 1 && /[,"]/.test(text) ? JSON.stringify(text) : text)).join(',');
}

export const valuesOfKey = (key: string): string[] =>
  [...`${key},`.matchAll(/"((?:[^"\\]|\\["\\])*)",|([^,]*),/g)].map(
    ([, inQuotes = '', plain]) => plain ?? inQuotes.replace(/\\(.)/g, '$1'),
  );

export const keyOfRow = ({ key }: Table, row: JsonObject) => keyOf(key.map((column) => row[column]));

export const valueAt = (data: JsonObject, [table = '', key]: readonly string[]): Json | undefined =>
  key === undefined ? data[table] : ownField(data[table] as JsonObject, key);

export const repeatedKey = (table: Table, key: string) =>
  new Error(`Two rows of ${table.name} have the key ${print(key)}. Make its primary key NOT NULL.`);

/** A table as it stands in the state. Its rows must be frozen. */
export function tableOf(table: Table, rows: readonly JsonObject[]): Json {
  if (table.key.length === 0) return Object.freeze(rows);
  const byKey = emptyTable();
  for (const row of rows) {
    const key = keyOfRow(table, row);
    if (Object.hasOwn(byKey, key)) throw repeatedKey(table, key);
    setField(byKey, key, row);
  }
  return Object.freeze(byKey) as JsonObject;
}

/** Takes the number of rows in each table. */
export function checkSizes(sizes: readonly number[]): void {
  if (sizes.length === 0)
    throw new Error(
      'It has no table. Give "setup" the schema, or have it run the migrations on the client that it gets.',
    );
  const rows = sizes.reduce((sum, size) => sum + size, 0);
  if (rows <= MAX_ROWS) return;
  throw new Error(
    `It has ${grouped(rows)} rows, and the limit is ${grouped(MAX_ROWS)}. Seed only what scenarios need.`,
  );
}

/** A number where that is exact. */
export const wholeNumberOf = (value: bigint | string) =>
  Number.isSafeInteger(Number(value)) ? Number(value) : `${value}`;

const significantDigits = (number: string) => number.replace(/e.*|[-.]/gi, '').replace(/^0+|(?<!0)0+$/g, '');

/** A number that JavaScript would round is given as text, so that a change to its last digits shows. */
export function parseColumn(json: string): Json {
  const value = JSON.parse(json) as Json;
  if (!/\d[\d.]{15}|\de[+-]?\d{3}/i.test(json)) return value;
  const exact = (token: string) =>
    token.startsWith('"') || significantDigits(token) === significantDigits(`${Number(token)}`) ? token : `"${token}"`;
  return JSON.parse(json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/gi, exact)) as Json;
}
