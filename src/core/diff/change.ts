import type { Json } from '../../util/json/json';
import type { Path } from '../../util/json/path';

/** A difference between two states, at the deepest path that differs. */
export interface Difference {
  kind: 'created' | 'updated' | 'deleted' | 'reordered';
  /** A position is that in the earlier state, except for a created item, which only has one in the later state. */
  path: Path;
  /** For `reordered`, `before` and `after` list the ids. */
  before?: Json;
  after?: Json;
}

/** Stands among the numbers of calls for a write to a store that no call made. */
export const OUTSIDE = 0;

/**
 * A difference, with the numbers of the calls behind it. 0 stands for a write to a store outside any call.
 *
 * @example
 * const lent: Change = { kind: 'updated', path: ['books', 'b1', 'lent'], before: false, after: true, calls: [1] };
 * expect(world.changes).toEqual([lent]);
 */
export interface Change extends Difference {
  calls: number[];
}

/** Copies field by field, since V8 gives each `{ ...difference, calls }` a hidden class of its own, several times its size. */
export function madeBy(difference: Difference, calls: number[]): Change {
  const { kind, path, before, after } = difference;
  if (before === undefined) return { kind, path, after, calls };
  return after === undefined ? { kind, path, before, calls } : { kind, path, before, after, calls };
}

/** The numbers of the calls behind any of these changes, in order. */
export function callsOf(changes: readonly Change[]): number[] {
  return [...new Set(changes.flatMap(({ calls }) => calls))].sort((one, other) => one - other);
}
