import { diffValues } from '../diff/diff-values';
import type { Entry } from '../diff/entry';
import { pairEntries } from '../diff/pair-entries';
import { idOf } from '../diff/shape';
import { isList, isRecord, ownField, type Json } from '../json/json';
import type { Path } from '../json/path';
import type { Engine } from '../world/engine';

type Tree = Record<string, unknown>;

/** The `expect.changes` that names everything which this world has been through. `ids` are those of new records. */
export function suggestChanges({ shape, state, blueprint }: Engine, { ids }: { ids: boolean }): Tree {
  const changedIn = (before: Json | undefined, after: Json | undefined, path: Path): Entry[] =>
    (pairEntries(before ?? null, after ?? null, path, shape)?.entries ?? []).filter((entry) =>
      diffValues(entry.before, entry.after, [...path, entry.key], shape).some((each) => !shape.passesOver(each)),
    );
  const byKey = (entries: Entry[], describe: (entry: Entry) => unknown): Tree =>
    Object.fromEntries(entries.map((entry) => [entry.key, describe(entry)]));

  function collection({ key: name, before, after }: Entry): Tree {
    const path = [name];
    const pairing = before === undefined || after === undefined ? undefined : pairEntries(before, after, path, shape);
    const entries = changedIn(before, after, path);
    const created = entries.filter((entry) => entry.before === undefined);
    const deleted = entries.filter((entry) => entry.after === undefined);
    const updated = entries.filter((entry) => entry.before !== undefined && entry.after !== undefined);
    const isAppended = created.length === entries.length;
    const byPosition = entries.some(({ key }) => typeof key === 'number');
    if (!pairing || (byPosition && (ids || !isAppended)) || (shape.isOrdered(path) && (ids || pairing.reordered)))
      return { becomes: after };

    const idField = isList(after) && !ids ? shape.idField(path, after) : undefined;
    const pattern = (entry: Entry) => {
      const record = withoutIgnored(entry.after, [name, entry.key]);
      return idField && isRecord(record) ? without(record, idField) : record;
    };
    return {
      ...(created.length > 0 && { created: isList(after) ? created.map(pattern) : byKey(created, pattern) }),
      ...(updated.length > 0 && { updated: byKey(updated, (entry) => fields(entry, [name, entry.key])) }),
      ...(deleted.length > 0 && { deleted: deleted.map(({ key }) => key) }),
    };
  }

  /** Inside `updated`, objects go field by field, and an array is given whole. */
  function fields({ before, after }: Entry, path: Path): unknown {
    if (!isRecord(before) || !isRecord(after)) return after;
    return byKey(changedIn(before, after, path), (entry) => fields(entry, [...path, entry.key]));
  }

  /** The pattern of a new record is checked in all that it names, ignored or not. */
  function withoutIgnored(value: Json | undefined, path: Path): unknown {
    if (isList(value)) {
      const field = shape.idField(path, value);
      return value.map((item, position) => withoutIgnored(item, [...path, (field && idOf(item, field)) ?? position]));
    }
    if (!isRecord(value)) return value;
    const counted = Object.keys(value).filter((key) => !shape.ignores([...path, key]));
    return Object.fromEntries(counted.map((key) => [key, withoutIgnored(ownField(value, key), [...path, key])]));
  }

  return byKey(changedIn(blueprint.start, state, []), collection);
}

function without(record: object, field: string): Tree {
  return Object.fromEntries(Object.entries(record).filter(([key]) => key !== field));
}
