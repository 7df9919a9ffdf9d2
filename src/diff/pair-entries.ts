import { isList, isRecord, ownField, type Json, type JsonObject } from '../json/json';
import type { Path } from '../json/path';
import { keysChangedSince, keysOfFrozen } from '../json/revisions';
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
  if (isRecord(before) && isRecord(after)) return { entries: before === after ? [] : pairFields(before, after) };
  if (!isList(before) || !isList(after)) return undefined;
  if (before === after) return { entries: [] };
  const field = shape.idField(path, before.length > 0 ? before : after);
  return field === undefined ? pairByPosition(before, after) : pairById(before, after, field);
}

function pairFields(before: JsonObject, after: JsonObject): Entry[] {
  const changed = keysChangedSince(before, after);
  if (changed) return pairChanged(before, after, changed);
  const entries: Entry[] = [];
  const beforeKeys = keys(before);
  let kept = 0;
  for (const key of beforeKeys) {
    const now = ownField(after, key);
    if (now !== undefined) kept++;
    if (before[key] !== now) entries.push({ key, before: before[key], after: now });
  }
  const afterKeys = keys(after);
  if (afterKeys.length === kept) return entries;
  for (const key of afterKeys) if (!hasOwn(before, key)) entries.push({ key, after: after[key] });
  return entries;
}

/** The same entries as a scan would give, in the same order. */
function pairChanged(before: JsonObject, after: JsonObject, changed: Set<string>): Entry[] {
  const inOrderOf = (record: JsonObject, some: string[]) => {
    const wanted = new Set(some);
    return some.length > 1 ? keysOfFrozen(record).filter((key) => wanted.has(key)) : some;
  };
  const differing = [...changed].filter((key) => ownField(before, key) !== ownField(after, key));
  const old = differing.filter((key) => hasOwn(before, key));
  const added = differing.filter((key) => !hasOwn(before, key));
  return [
    ...inOrderOf(before, old).map((key) => ({ key, before: before[key], after: ownField(after, key) })),
    ...inOrderOf(after, added).map((key) => ({ key, after: after[key] })),
  ];
}
