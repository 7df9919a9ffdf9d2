import type { JsonObject } from './json';

const { create, keys, prototype: objectPrototype, setPrototypeOf } = Object;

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
