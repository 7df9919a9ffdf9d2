import { isList, isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import { isLayered } from '../../util/json/layered-table';
import type { Path } from '../../util/json/path';
import { keysOfFrozen } from '../../util/json/tables';
import type { Difference } from './change';
import type { Entry, Pairing } from './entry';
import { pairById } from './pair-by-id';
import { pairByPosition } from './pair-by-position';
import type { Shape } from './shape';

const { keys, hasOwn } = Object;

/** The differences between two values. States share whatever no call wrote to, and shared parts are skipped. */
export function diffValues(before: Json | undefined, after: Json | undefined, path: Path, shape: Shape): Difference[] {
  if (before === after) return [];
  if (before === undefined) return [{ kind: 'created', path, after }];
  if (after === undefined) return [{ kind: 'deleted', path, before }];
  const pairing = pairEntries(before, after, path, shape);
  if (!pairing) return [{ kind: 'updated', path, before, after }];
  // Records of runs keep these paths, and V8 gives a spread array room for 16 more steps.
  const inner = pairing.entries.flatMap((entry) =>
    diffValues(entry.before, entry.after, path.concat(entry.key), shape),
  );
  return pairing.reordered ? [...inner, { kind: 'reordered', path, ...pairing.reordered }] : inner;
}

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
    if (!written) return keys(record).filter(isWanted);
    const wanted = new Set(written.filter((key) => hasOwn(record, key) && isWanted(key)));
    return wanted.size > 1 && !isLayered(after) ? keysOfFrozen(record).filter((key) => wanted.has(key)) : [...wanted];
  };
  return [
    ...keysOf(before, differs).map((key) => ({ key, before: before[key], after: ownField(after, key) })),
    ...keysOf(after, (key) => !hasOwn(before, key)).map((key) => ({ key, after: after[key] })),
  ];
}
