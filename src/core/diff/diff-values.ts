import type { Json } from '../../util/json/json';
import type { Path } from '../../util/json/path';
import type { Difference } from './change';
import { pairEntries } from './pair-entries';
import type { Shape } from './shape';

/** The differences between two values. States share whatever no call wrote to, and shared parts are skipped. */
export function diffValues(before: Json | undefined, after: Json | undefined, path: Path, shape: Shape): Difference[] {
  if (before === after) return [];
  if (before === undefined) return [{ kind: 'created', path, after }];
  if (after === undefined) return [{ kind: 'deleted', path, before }];
  const pairing = pairEntries(before, after, path, shape);
  if (!pairing) return [{ kind: 'updated', path, before, after }];
  // Records of runs keep these paths, and V8 gives a spread array room for 16 more steps.
  const inner = pairing.entries.flatMap((entry) =>
    diffValues(entry.before, entry.after, path.concat(entry.key), shape),
  );
  return pairing.reordered ? [...inner, { kind: 'reordered', path, ...pairing.reordered }] : inner;
}
