import { diffValues } from '../../core/diff/diff-values';
import type { Entry } from '../../core/diff/entry';
import { pairEntries } from '../../core/diff/pair-entries';
import { idOf } from '../../core/diff/ids';
import { isMatcher } from '../../util/json/asymmetric-matcher';
import { isList, isRecord, ownField, type Json } from '../../util/json/json';
import type { Path } from '../../util/json/path';
import type { Evidence } from '../../core/world/evidence';

type Tree = Record<string, unknown>;

const VERBS = ['created', 'updated', 'deleted', 'becomes'];

interface Options {
  /** Whether to name the ids of new records. */
  ids: boolean;
  /** The author's `expect.changes`. Its layout is followed, so that the two can be compared field by field. */
  like?: unknown;
}

/** The `expect.changes` that names everything which this world has been through, and nothing that it ignores. */
export function suggestChanges({ shape, start, end }: Evidence, { ids, like }: Options): Tree {
  const changedIn = (before: Json | undefined, after: Json | undefined, path: Path): Entry[] =>
    (pairEntries(before ?? null, after ?? null, path, shape)?.entries ?? []).filter((entry) =>
      diffValues(entry.before, entry.after, [...path, entry.key], shape).some((each) => !shape.ignoresChange(each)),
    );
  const byKey = (entries: Entry[], describe: (entry: Entry) => unknown): Tree =>
    Object.fromEntries(entries.map((entry) => [entry.key, describe(entry)]));

  function collection({ before, after }: Entry, path: Path, named: Tree): Tree {
    const pairing = before === undefined || after === undefined ? undefined : pairEntries(before, after, path, shape);
    const changed = changedIn(before, after, path);
    const inner = changed.filter(({ key }) => isPlace(named, `${key}`));
    const entries = changed.filter((entry) => !inner.includes(entry));
    const created = entries.filter((entry) => entry.before === undefined);
    const deleted = entries.filter((entry) => entry.after === undefined);
    const updated = entries.filter((entry) => entry.before !== undefined && entry.after !== undefined);
    const isAppended = created.length === entries.length;
    const byPosition = entries.some(({ key }) => typeof key === 'number');
    const needsOrder = shape.isOrdered(path) && (pairing?.reordered || (ids && entries.length > 0));
    const isWhole = Object.hasOwn(named, 'becomes') && !isPlace(named, 'becomes');
    if (!pairing || isWhole || needsOrder || (byPosition && (ids || !isAppended)))
      return { becomes: withoutIgnored(after, path) };

    const idField = isList(after) && !ids ? shape.idField(path, after) : undefined;
    const pattern = (entry: Entry) => {
      const record = withoutIgnored(entry.after, [...path, entry.key], true);
      return idField && isRecord(record) ? without(record, idField) : record;
    };
    const asList = isList(named.created) || (isList(after) && !isTree(named.created));
    return {
      ...places(inner, path, named),
      ...(created.length > 0 && { created: asList ? created.map(pattern) : byKey(created, pattern) }),
      ...(updated.length > 0 && { updated: byKey(updated, (entry) => fields(entry, [...path, entry.key])) }),
      ...(deleted.length > 0 && { deleted: deleted.map(({ key }) => key) }),
    };
  }

  function places(entries: Entry[], path: Path, named: Tree): Tree {
    return byKey(entries, (entry) => collection(entry, [...path, entry.key], treeOf(ownField(named, `${entry.key}`))));
  }

  /** Inside `updated`, objects go field by field, and an array is given whole. */
  function fields({ before, after }: Entry, path: Path): unknown {
    if (!isRecord(before) || !isRecord(after)) return withoutIgnored(after, path);
    return byKey(changedIn(before, after, path), (entry) => fields(entry, [...path, entry.key]));
  }

  /** An ignored field that an expectation names is checked. `partial` is for the pattern of a new record. */
  function withoutIgnored(value: Json | undefined, path: Path, partial = false): unknown {
    if (isList(value)) {
      const field = shape.idField(path, value);
      return value.flatMap((item, position) => {
        const here = [...path, (field && idOf(item, field)) ?? position];
        if (!shape.ignores(here)) return [withoutIgnored(item, here, partial)];
        // A pattern's list must keep its length, and so must one whose items go by position.
        const canGo = !partial && (field !== undefined || shape.ignores([...path, '*']));
        return canGo ? [] : [isRecord(item) ? {} : item];
      });
    }
    if (!isRecord(value)) return value;
    const counted = Object.keys(value).filter((key) => !shape.ignores([...path, key]));
    return Object.fromEntries(
      counted.map((key) => [key, withoutIgnored(ownField(value, key), [...path, key], partial)]),
    );
  }

  return places(changedIn(start, end, []), [], treeOf(like));
}

const isTree = (value: unknown): value is Tree => isRecord(value) && !isMatcher(value);
const treeOf = (value: unknown): Tree => (isTree(value) ? value : {});

/** Whether the author describes the changes of this entry apart. A state may have a field that is named like a verb. */
function isPlace(named: Tree, key: string): boolean {
  const inside = ownField(named, key);
  return isTree(inside) && (!VERBS.includes(key) || VERBS.some((verb) => Object.hasOwn(inside, verb)));
}

function without(record: object, field: string): Tree {
  return Object.fromEntries(Object.entries(record).filter(([key]) => key !== field));
}
