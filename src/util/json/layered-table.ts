import { tag, tagOf } from '../realms';
import { ownField, setField, type Json, type JsonObject } from './json';
import { emptyTable, keysOfFrozen } from './tables';

/** Rows by key. `undefined` removes the row. */
type RowWrites = ReadonlyMap<string, Json | undefined>;

interface Layers {
  base: JsonObject;
  writes: RowWrites;
}

/** A table of up to this many rows is copied as fast as it is queried, and a copy can be cloned, which a proxy cannot. */
const MAX_COPIED = 2000;

const layersOf = (table: JsonObject) => tagOf<Layers>(table, 'layered table');

/** Whether the table is a proxy of written rows over a large table. Listing its keys is slow. */
export const isLayered = (table: JsonObject) => layersOf(table) !== undefined;

/** A store's read-only table after these writes. immer would copy a large table for each call, so that becomes a proxy. */
export function afterWrites(table: JsonObject, writes: RowWrites): JsonObject {
  const below = layersOf(table);
  if (below) return layered({ base: below.base, writes: new Map([...below.writes, ...writes]) });
  if (keysOfFrozen(table).length > MAX_COPIED) return layered({ base: table, writes });
  const copy = emptyTable();
  for (const key of keysOfFrozen(table)) setField(copy, key, table[key]);
  for (const [key, row] of writes) {
    if (row === undefined) delete copy[key];
    else setField(copy, key, row);
  }
  return Object.freeze(copy) as JsonObject;
}

function layered(layers: Layers): JsonObject {
  const { base, writes } = layers;
  const rowAt = (key: string | symbol) =>
    typeof key === 'symbol' ? undefined : writes.has(key) ? writes.get(key) : ownField(base, key);
  const refuse = () => false;
  const shell = Object.defineProperty(tag({}, 'layered table', layers), Symbol.for('nodejs.util.inspect.custom'), {
    value: () => ({ ...table }),
  });
  const table: JsonObject = new Proxy(shell, {
    get(target, key) {
      const row = rowAt(key);
      return row === undefined ? (Reflect.get(target, key) as unknown) : row;
    },
    has: (target, key) => rowAt(key) !== undefined || key in target,
    ownKeys: (target) => [
      ...keysOfFrozen(base).filter((key) => rowAt(key) !== undefined),
      ...[...writes.keys()].filter((key) => rowAt(key) !== undefined && !Object.hasOwn(base, key)),
      ...Reflect.ownKeys(target),
    ],
    getOwnPropertyDescriptor(target, key) {
      const value = rowAt(key);
      return value === undefined
        ? Reflect.getOwnPropertyDescriptor(target, key)
        : { value, enumerable: true, configurable: true };
    },
    set: refuse,
    deleteProperty: refuse,
    defineProperty: refuse,
    setPrototypeOf: refuse,
    preventExtensions: refuse,
  });
  return table;
}
