import type { Json, JsonObject } from './json';

const { create, freeze, keys, prototype: objectPrototype, setPrototypeOf } = Object;

/** An object with at least this many keys is a table. */
export const WIDE = 100;

/** With no prototype an object starts as a hash table, and V8 makes no hidden class for each key on the way there. */
export const emptyTable = () => setPrototypeOf(create(null), objectPrototype) as Record<string, unknown>;

const keyLists = new WeakMap<JsonObject, readonly string[]>();

/** V8 sorts a table's keys anew each time that it lists them, and all runs start from the same tables. */
export function keysOfFrozen(record: JsonObject): readonly string[] {
  const list = keyLists.get(record) ?? keys(record);
  if (list.length >= WIDE) keyLists.set(record, list);
  return list;
}

/** A frozen copy of a frozen table, less the keys `removed` and with these `rows`. It takes a fraction of a spread's time. */
export function withRows(table: JsonObject, rows: JsonObject, removed: readonly string[]): JsonObject {
  // Its prototype comes last, so that until then `__proto__` is a key like any other.
  const copy = create(null) as Record<string, unknown>;
  const names = keysOfFrozen(table);
  for (const key of names) copy[key] = table[key];
  for (const key of removed) delete copy[key];
  const written = Object.entries<Json>(rows);
  const hasSameKeys = removed.length === 0 && written.every(([key]) => Object.hasOwn(table, key));
  for (const [key, row] of written) copy[key] = row;
  if (hasSameKeys) keyLists.set(copy as JsonObject, names);
  return freeze(setPrototypeOf(copy, objectPrototype)) as JsonObject;
}
