import { attribute } from '../diff/attribute';
import type { Change, Difference } from '../diff/change';
import { diffValues } from '../diff/diff-values';
import { Shape } from '../diff/shape';
import type { JsonObject } from '../json/json';
import type { LoggedCall } from './attempt';
import type { Blueprint } from './blueprint';

/** What has happened in a world so far, as plain data. Every check is made on this. */
export interface Evidence {
  start: JsonObject;
  end: JsonObject;
  /** The top-level keys that the state was declared with, started with or has now. */
  collections: readonly string[];
  calls: readonly LoggedCall[];
  /** The net difference between the two states, with the calls behind it. */
  changes: readonly Change[];
  shape: Shape;
}

/** With no `end` and `calls`, that of a world in which nothing has happened. */
export function gatherEvidence(
  blueprint: Blueprint,
  end = blueprint.start,
  calls: readonly LoggedCall[] = [],
): Evidence {
  const { start, names } = blueprint;
  const patches = calls.flatMap(({ record }) => record.patches);
  const shape = new Shape(blueprint.shape, start).between(start, end, patches);
  const collections = [...new Set([...names, ...Object.keys(start), ...Object.keys(end)])];
  const [write, another] = calls.filter(({ record }) => record.patches.length > 0);
  const changes =
    write && !another
      ? write.record.changes
      : blame(diffValues(start, end, [], shape), calls).map((change) => Object.freeze(change));
  return { start, end, collections, calls, changes, shape };
}

/** Adds the calls behind each difference. */
export function blame(differences: readonly Difference[], calls: readonly LoggedCall[]): Change[] {
  return attribute(
    differences,
    calls.flatMap(({ record }) => record.changes),
  );
}
