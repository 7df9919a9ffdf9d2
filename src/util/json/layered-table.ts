import { tag, tagOf } from '../realms';
import { ownField, type Json, type JsonObject } from './json';
import { keysOfFrozen, withRows } from './tables';

/** By key. `undefined` removes the row. */
export type RowWrites = ReadonlyMap<string, Json | undefined>;

interface Layers {
  base: JsonObject;
  writes: RowWrites;
}

/** Up to here a copy is as quick as a query, and unlike a proxy it can be cloned. */
const MAX_COPIED = 2000;

const layersOf = (table: JsonObject) => tagOf<Layers>(table, 'layered table');

/** Listing the keys of such a table is slow. */
export const isLayered = (table: JsonObject) => layersOf(table) !== undefined;

/** A frozen table after these writes. For a large one, the time taken does not depend on its size. */
export function afterWrites(table: JsonObject, writes: RowWrites): JsonObject {
  const below = layersOf(table);
  if (below) return layered({ base: below.base, writes: new Map([...below.writes, ...writes]) });
  if (keysOfFrozen(table).length > MAX_COPIED) return layered({ base: table, writes });
  const rows = [...writes].filter((write): write is [string, Json] => write[1] !== undefined);
  const removed = [...writes.keys()].filter((key) => writes.get(key) === undefined);
  return withRows(table, Object.fromEntries(rows), removed);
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
