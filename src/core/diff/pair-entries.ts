import { isList, isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import { isLayered } from '../../util/json/layered-table';
import type { Path } from '../../util/json/path';
import { keysOfFrozen } from '../../util/json/tables';
import type { Entry, Pairing } from './entry';
import { pairById } from './pair-by-id';
import { pairByPosition } from './pair-by-position';
import type { Shape } from './shape';

const { keys, hasOwn } = Object;

/** The entries that are not identical in two objects or two arrays, or `undefined` for any other two values. */
export function pairEntries(
  before: Json | undefined,
  after: Json | undefined,
  path: Path,
  shape: Shape,
): Pairing | undefined {
  if (isRecord(before) && isRecord(after)) return { entries: before === after ? [] : pairFields(before, after, shape) };
  if (!isList(before) || !isList(after)) return undefined;
  if (before === after) return { entries: [] };
  const field = shape.idField(path, before.length > 0 ? before : after);
  return field === undefined ? pairByPosition(before, after) : pairById(before, after, field);
}

function pairFields(before: JsonObject, after: JsonObject, shape: Shape): Entry[] {
  const written = shape.keysWritten(before, after);
  const differs = (key: string) => ownField(before, key) !== ownField(after, key);
  // Keys are put in the object's own order, unless there is only one, or the table is too large to list.
  const keysOf = (record: JsonObject, isWanted: (key: string) => boolean) => {
    const some = written?.filter((key) => hasOwn(record, key) && isWanted(key));
    const wanted = new Set(some);
    return !some
      ? keys(record).filter(isWanted)
      : some.length > 1 && !isLayered(after)
        ? keysOfFrozen(record).filter((key) => wanted.has(key))
        : some;
  };
  return [
    ...keysOf(before, differs).map((key) => ({ key, before: before[key], after: ownField(after, key) })),
    ...keysOf(after, (key) => !hasOwn(before, key)).map((key) => ({ key, after: after[key] })),
  ];
}
