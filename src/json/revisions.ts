import type { JsonObject } from './json';

const { keys } = Object;

/** Below this many keys, comparing two objects costs no more than keeping notes on them. */
export const WIDE = 100;

/** Linked to one another and not to their objects, so that a table does not keep its earlier versions in memory. */
interface Revision {
  parent?: Revision;
  changed: readonly string[];
}

const revisions = new WeakMap<JsonObject, Revision>();
const keyLists = new WeakMap<JsonObject, readonly string[]>();

/** Notes that two frozen objects are identical but for these keys, so that no diff need scan them again. */
export function noteRevision(before: JsonObject, after: JsonObject, changed: readonly string[]): void {
  const parent = revisions.get(before) ?? { changed: [] };
  revisions.set(before, parent).set(after, { parent, changed });
}

/** The only keys under which the two can differ, if `after` is known to descend from `before`. */
export function keysChangedSince(before: JsonObject, after: JsonObject): Set<string> | undefined {
  const origin = revisions.get(before);
  if (!origin) return undefined;
  const changed = new Set<string>();
  for (let revision = revisions.get(after); revision !== origin; revision = revision.parent) {
    if (!revision) return undefined;
    for (const key of revision.changed) changed.add(key);
  }
  return changed;
}

/** `Object.keys` of a frozen object. V8 sorts a wide object's keys anew each time that it lists them. */
export function keysOfFrozen(record: JsonObject): readonly string[] {
  const list = keyLists.get(record) ?? keys(record);
  keyLists.set(record, list);
  return list;
}
