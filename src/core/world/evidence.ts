import { attribute } from '../diff/attribute';
import type { Change, Difference } from '../diff/change';
import { diffValues } from '../diff/diff-values';
import { Shape } from '../diff/shape';
import type { JsonObject } from '../../util/json/json';
import type { LoggedCall } from '../calls/logged-call';
import type { Blueprint } from './blueprint';
import type { Call } from './types';

/** What one call wrote, or what was found to have been written outside any. */
export interface Write extends Pick<Call, 'changes' | 'patches'> {
  /** When it was made, by the real clock. */
  between?: readonly [from: number, to: number];
}

/** What has happened in a world so far, as plain data. Every check is made on this. */
export interface Evidence {
  start: JsonObject;
  end: JsonObject;
  /** The top-level keys that the state was declared with, started with or has now. */
  collections: readonly string[];
  calls: readonly LoggedCall[];
  writes: readonly Write[];
  /** The net difference between the two states, with the calls behind it. */
  changes: readonly Change[];
  shape: Shape;
}

/** All but the calls. With no `end` and `writes`, that of a world in which nothing has happened. */
export function gatherEvidence(blueprint: Blueprint, end = blueprint.start, writes: readonly Write[] = []): Evidence {
  const { start, names } = blueprint;
  const patches = writes.flatMap((write) => write.patches);
  const shape = new Shape(blueprint.shape, start).between(start, end, patches);
  const collections = [...new Set([...names, ...Object.keys(start), ...Object.keys(end)])];
  const [write, another] = writes;
  const changes =
    write && !another
      ? write.changes
      : blame(diffValues(start, end, [], shape), writes).map((change) => Object.freeze(change));
  return { start, end, collections, calls: [], writes, changes, shape };
}

/** Adds the calls behind each difference. */
export function blame(differences: readonly Difference[], writes: readonly Write[]): Change[] {
  return attribute(
    differences,
    writes.flatMap(({ changes }) => changes),
  );
}
