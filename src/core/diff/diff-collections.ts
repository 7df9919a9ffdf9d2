import { isList, isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import type { Path } from '../../util/json/path';
import { diffValues, pairEntries } from './diff-values';
import type { Entry, Pairing } from './entry';
import type { Shape } from './shape';

/**
 * What happened in one top-level collection, as whole records.
 *
 * @example
 * const loans: CollectionDiff<Loan> = world.diff.loans;
 * expect(loans.created).toHaveLength(1);
 */
export interface CollectionDiff<Item = Json> {
  created: Item[];
  deleted: Item[];
  updated: { id: string | number; before: Item; after: Item }[];
}

/** Pairs entries as `pairEntries` does, and takes a collection that is absent on one side to be empty there. */
export function pairCollection(
  before: Json | undefined,
  after: Json | undefined,
  path: Path,
  shape: Shape,
): Pairing | undefined {
  const emptyLike = (other: Json | undefined) => (isList(other) ? [] : isRecord(other) ? {} : undefined);
  return pairEntries(before ?? emptyLike(after), after ?? emptyLike(before), path, shape);
}

export function diffCollections(
  start: JsonObject,
  end: JsonObject,
  names: readonly string[],
  shape: Shape,
): Record<string, CollectionDiff> {
  return Object.fromEntries(
    names.map((name) => {
      const whole: Entry = { key: name, before: ownField(start, name), after: ownField(end, name) };
      // A value that is no collection, such as a balance, is its own one record.
      const entries = pairCollection(whole.before, whole.after, [name], shape)?.entries ?? [whole];
      const diff: CollectionDiff = { created: [], deleted: [], updated: [] };
      for (const { key, before, after } of entries) {
        if (before !== undefined && after !== undefined) {
          if (diffValues(before, after, [name, key], shape).length > 0) diff.updated.push({ id: key, before, after });
        } else if (after !== undefined) diff.created.push(after);
        else if (before !== undefined) diff.deleted.push(before);
      }
      return [name, diff];
    }),
  );
}
