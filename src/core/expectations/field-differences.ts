import { isIgnored, matches, sidesOf, type MatchOptions } from '../diff/matches';
import { isPlain } from '../../util/json/asymmetric-matcher';
import { groupBy } from '../../util/json/group-by';
import { isList, isRecord, ownField, type Json } from '../../util/json/json';
import { formatPath, type Path } from '../../util/json/path';
import { print, printBoth } from '../../util/json/print';
import { count } from '../../util/text/count';

export interface FieldDifference {
  /** From the two values that were compared. */
  path: Path;
  expected: unknown;
  actual: unknown;
}

// deep-diff is quadratic in an object's width, so anything wider than a record is shown whole.
const MAX_FIELDS = 500;
const VALUE_WIDTH = 70;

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
    const ignored = parents.length > 0 && isIgnored(wanted, options, path);
    if (ignored || matches(wanted, found, options, path)) return [null, null];
    if (isList(wanted) && isList(found) && wanted.length === found.length) return [wanted, found];
    if (isPlain(wanted) && isRecord(found)) {
      const [pattern, record] = sidesOf(wanted, found, options, path);
      const named = () => Object.fromEntries(Object.keys(pattern).map((field) => [field, ownField(record, field)]));
      const shown = options.partial ? named() : record;
      if (Object.keys(shown).length <= MAX_FIELDS) return [pattern, shown];
    }
    return [() => ({ expected: wanted, actual: found }), null];
  }

  const edits = diff({ value: expected }, { value: actual }, { normalize }) ?? [];
  const differences = edits.flatMap((edit) => {
    const unwrap: unknown = 'lhs' in edit && edit.lhs;
    const path = (edit.path as Path).slice(1);
    return typeof unwrap === 'function' ? [{ ...(unwrap as () => FieldDifference)(), path }] : [];
  });
  return differences.length > 0 ? inReadingOrder(differences) : [{ path: [], expected, actual }];
}

/** deep-diff walks an array from its end. Fields keep the order in which it met them. */
function inReadingOrder(differences: readonly FieldDifference[], depth = 0): FieldDifference[] {
  if (differences.length < 2) return [...differences];
  return [...groupBy(differences, ({ path }) => path[depth])]
    .sort(([one], [other]) => (typeof one === 'number' && typeof other === 'number' ? one - other : 0))
    .flatMap(([step, group]) => (step === undefined ? group : inReadingOrder(group, depth + 1)));
}

/** `status: expected "returning", found "delivered"` */
export function formatDifference({ path, expected, actual }: FieldDifference): string {
  const sides = isList(expected) && isList(actual) ? formatLists(expected, actual) : formatSides(expected, actual);
  return path.length === 0 ? sides : `${formatPath(path)}: ${sides}`;
}

function formatSides(expected: unknown, actual: unknown): string {
  const [wanted, found] = printBoth(expected, actual, VALUE_WIDTH);
  return `expected ${expected === undefined ? 'nothing' : wanted}, found ${actual === undefined ? 'nothing' : found}`;
}

/** Long lists that start alike would look the same once cut short, so they are shown where they part. */
function formatLists(expected: readonly unknown[], actual: readonly unknown[]): string {
  const isLong = [expected, actual].some((list) => print(list, VALUE_WIDTH + 1).length > VALUE_WIDTH);
  if (!isLong || expected.length === actual.length) return formatSides(expected, actual);
  const differing = expected.findIndex((item, index) => !matches(item, actual[index] as Json | undefined, {}));
  const at = differing === -1 ? expected.length : differing;
  const lengths = `expected ${count(expected.length, 'item')}, found ${actual.length}`;
  return `${lengths}; item ${at}: ${formatSides(expected[at], actual[at])}`;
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
