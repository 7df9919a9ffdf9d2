import { copyJson } from '../../util/json/copy-json';
import { equalJson } from '../../util/json/equal-json';
import { groupBy } from '../../util/json/group-by';
import { isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import { afterWrites } from '../../util/json/layered-table';
import type { StoreWrite } from './store';
import type { Patch } from '../world/types';

/** The data after a store's writes, and a patch for each write that changed something. `place` leads to the data. */
export function applyWrites(
  start: JsonObject,
  writes: readonly StoreWrite[],
  place: readonly string[] = [],
): { data: JsonObject; patches: Patch[] } {
  const patches: Patch[] = [];

  function inside(record: JsonObject, some: readonly StoreWrite[], path: readonly string[]): JsonObject {
    const changed = new Map<string, Json | undefined>();
    for (const [key, own] of groupBy(some, (write) => write.path[path.length])) {
      if (key === undefined) throw new Error('A write has an empty path.');
      const before = ownField(record, key);
      const after = at(before, own, [...path, key]);
      if (after !== before) changed.set(key, after);
    }
    return changed.size === 0 ? record : afterWrites(record, changed);
  }

  function at(before: Json | undefined, some: readonly StoreWrite[], path: readonly string[]): Json | undefined {
    const last = some.findLastIndex((write) => write.path.length === path.length);
    const deeper = some.slice(last + 1);
    let value = before;
    const { value: given } = some[last] ?? { value: before };
    if (!equalJson(before, given)) value = replace(before, given, path);
    if (deeper.length === 0) return value;
    return inside(isRecord(value) ? value : (replace(value, {}, path) as JsonObject), deeper, path);
  }

  function replace(before: Json | undefined, given: Json | undefined, inData: readonly string[]): Json | undefined {
    const path = [...place, ...inData];
    if (given === undefined) {
      patches.push({ op: 'remove', path });
      return undefined;
    }
    const value = copyJson(given, { subject: 'What was written', frozen: true }, [...path]);
    patches.push({ op: before === undefined ? 'add' : 'replace', path, value });
    return value;
  }

  return { data: inside(start, writes, []), patches };
}
