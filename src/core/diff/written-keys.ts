import { groupBy } from '../../util/json/group-by';
import { isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import type { Path } from '../../util/json/path';

/** For each object that patches have written inside, the only keys under which it can differ from its earlier self. */
export type WrittenKeys = Map<JsonObject, { before: JsonObject; keys: string[] }>;

/** `paths` are those of all patches that lead from `before` to `after`. Arrays are left out, since positions shift. */
export function writtenKeys(before: Json | undefined, after: Json | undefined, paths: readonly Path[]): WrittenKeys {
  const found: WrittenKeys = new Map();
  function visit(old: Json | undefined, now: Json | undefined, inside: readonly Path[], depth: number): void {
    if (!isRecord(old) || !isRecord(now) || inside.some(({ length }) => length === depth)) return;
    const byKey = groupBy(inside, (path) => `${path[depth]}`);
    found.set(now, { before: old, keys: [...byKey.keys()] });
    for (const [key, deeper] of byKey) visit(ownField(old, key), ownField(now, key), deeper, depth + 1);
  }
  visit(before, after, paths, 0);
  return found;
}
