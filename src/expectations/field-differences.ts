import { matches, type MatchOptions } from '../diff/matches';
import { isMatcher } from '../json/asymmetric-matcher';
import { isList, isRecord, ownField, type Json } from '../json/json';
import { formatPath, type Path } from '../json/path';
import { printBoth } from '../json/print';

export interface FieldDifference {
  /** From the two values that were compared. */
  path: Path;
  expected: unknown;
  actual: unknown;
}

// deep-diff is quadratic in an object's width, so anything wider than a record is shown whole.
const MAX_FIELDS = 500;

/** Explains, field by field, a mismatch that `matches` has found. The only use of deep-diff, and never for a verdict. */
export function fieldDifferences(
  expected: unknown,
  actual: Json | undefined,
  options: MatchOptions,
  base: Path = [],
): FieldDifference[] {
  const { diff } = require('deep-diff') as typeof import('deep-diff');

  /** Hides what matches from deep-diff, and wraps in a function what it must not look into. */
  function normalize(parents: Path, key: string, wanted: unknown, found: Json | undefined): [unknown, unknown] {
    const path = [...base, ...[...parents, key].slice(1)];
    const ignored = !options.partial && parents.length > 0 && options.shape?.ignores(path);
    if (ignored || matches(wanted, found, options, path)) return [null, null];
    if (isList(wanted) && isList(found) && wanted.length === found.length) return [wanted, found];
    if (isRecord(wanted) && !isMatcher(wanted) && isRecord(found) && Object.keys(found).length <= MAX_FIELDS) {
      const named = () => Object.fromEntries(Object.keys(wanted).map((field) => [field, ownField(found, field)]));
      return [wanted, options.partial ? named() : found];
    }
    return [() => ({ expected: wanted, actual: found }), null];
  }

  const edits = diff({ value: expected }, { value: actual }, { normalize }) ?? [];
  const differences = edits.flatMap((edit) => {
    const unwrap: unknown = 'lhs' in edit && edit.lhs;
    const path = (edit.path as Path).slice(1);
    return typeof unwrap === 'function' ? [{ ...(unwrap as () => FieldDifference)(), path }] : [];
  });
  return differences.length > 0 ? differences : [{ path: [], expected, actual }];
}

/** `status: expected "returning", found "delivered"` */
export function formatDifference({ path, expected, actual }: FieldDifference): string {
  const [wanted, found] = printBoth(expected, actual, 90);
  const sides = `expected ${expected === undefined ? 'nothing' : wanted}, found ${actual === undefined ? 'nothing' : found}`;
  return path.length === 0 ? sides : `${formatPath(path)}: ${sides}`;
}

/** The candidate that differs from a pattern in the fewest fields, with those fields. Ties go to the later one. */
export function nearest<Candidate>(
  candidates: readonly Candidate[],
  differencesOf: (candidate: Candidate) => FieldDifference[],
): { candidate: Candidate; differences: FieldDifference[] } | undefined {
  return candidates
    .slice(-50)
    .map((candidate) => ({ candidate, differences: differencesOf(candidate) }))
    .reverse()
    .sort((one, other) => one.differences.length - other.differences.length)[0];
}
