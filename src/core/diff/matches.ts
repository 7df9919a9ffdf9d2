import { isMatcher } from '../../util/json/asymmetric-matcher';
import { groupBy } from '../../util/json/group-by';
import { isList, isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import type { Path } from '../../util/json/path';
import { alignForm, isFormPath } from './form-fields';
import { matchOneToOne } from './match-one-to-one';
import { idOf } from './ids';
import type { Shape } from './shape';

const { keys } = Object;

type Fields = Record<string, unknown>;

export interface MatchOptions {
  /** Objects may have fields that the expected value does not name. Arrays must still have the same length. */
  partial?: boolean;
  /** The world's shape, if the values are parts of a state. Then records with ids match in any order, and ignored paths are ignored. */
  shape?: Shape;
  /** An ignored path is checked where the expected value names it. */
  checksNamed?: boolean;
}

/** Compares a value with an expected one, which may hold asymmetric matchers and `undefined` for an absent field. */
export function matches(expected: unknown, actual: Json | undefined, options: MatchOptions, path: Path = []): boolean {
  if (expected === actual) return true;
  if (isMatcher(expected)) return expected.asymmetricMatch(actual);
  if (isList(expected)) return isList(actual) && itemsMatch(expected, actual, options, path);
  if (!isRecord(expected) || !isRecord(actual)) return false;
  return fieldsMatch(...sidesOf(expected, actual, options, path), options, path);
}

/** Two records, as they are to be compared. */
export function sidesOf(expected: Fields, actual: JsonObject, options: MatchOptions, path: Path): [Fields, JsonObject] {
  return options.partial && isFormPath(path) ? alignForm(expected, actual) : [expected, actual];
}

function fieldsMatch(expected: Fields, actual: JsonObject, options: MatchOptions, path: Path): boolean {
  const fieldMatches = (key: string) => {
    const wanted = ownField(expected, key);
    const found = ownField(actual, key);
    return wanted === found || childMatches(wanted, found, options, [...path, key]);
  };
  return (
    keys(expected).every(fieldMatches) &&
    (options.partial === true ||
      keys(actual).every((key) => ownField(expected, key) !== undefined || fieldMatches(key)))
  );
}

/** A partial pattern names only what its author wants checked, so there `ignore` does not apply. */
export function isIgnored(expected: unknown, { partial, checksNamed, shape }: MatchOptions, path: Path): boolean {
  return !partial && !(checksNamed && expected !== undefined) && shape?.ignores(path) === true;
}

function childMatches(expected: unknown, actual: Json | undefined, options: MatchOptions, path: Path): boolean {
  return isIgnored(expected, options, path) || matches(expected, actual, options, path);
}

function itemsMatch(expected: readonly unknown[], actual: readonly Json[], options: MatchOptions, path: Path): boolean {
  const { shape, partial, checksNamed } = options;
  const field = shape?.idField(path, actual.length > 0 ? actual : expected);
  if (!partial && shape?.ignores([...path, '*'])) {
    const isAt = (wanted: unknown, found: Json) => matches(wanted, found, options, [...path, '*']);
    return !checksNamed || matchOneToOne(expected, actual, isAt).unmet.length === 0;
  }
  if (!partial && field !== undefined && shape?.ignoresEntryOf(path)) {
    // Left in, an ignored record would stand in for any expected one.
    const named = new Set(checksNamed ? expected.map((record) => idOf(record, field)) : []);
    const counts = (record: unknown) =>
      !shape.ignores([...path, idOf(record, field) ?? -1]) || named.has(idOf(record, field));
    expected = expected.filter(counts);
    actual = actual.filter(counts);
  }
  if (expected.length !== actual.length) return false;
  const fits = (wanted: unknown, found: Json | undefined, position = -1) =>
    wanted === found || childMatches(wanted, found, options, [...path, (field && idOf(found, field)) ?? position]);
  if (expected.every((wanted, position) => fits(wanted, actual[position], position))) return true;
  if (field === undefined || shape?.isOrdered(path)) return false;

  // Most records name an id that only one record has. The costly search is left for the rest.
  const byId = groupBy(actual, (record) => idOf(record, field));
  const rest: unknown[] = [];
  for (const wanted of expected) {
    const id = idOf(wanted, field);
    const candidates = byId.get(id);
    if (id === undefined || (candidates && candidates.length > 1)) rest.push(wanted);
    else if (!candidates || !fits(wanted, candidates[0])) return false;
    else byId.delete(id);
  }
  return matchOneToOne(rest, [...byId.values()].flat(), fits).unmet.length === 0;
}
