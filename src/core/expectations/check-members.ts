import type { Entry } from '../diff/entry';
import { matchOneToOne } from '../diff/match-one-to-one';
import { matches } from '../diff/matches';
import { isInverse, isMatcher, type AsymmetricMatcher } from '../../util/json/asymmetric-matcher';
import { isList, isRecord, type Json } from '../../util/json/json';
import { formatPath, type Path } from '../../util/json/path';
import { print } from '../../util/json/print';
import { count } from '../../util/text/count';
import type { ChangeCheck } from './change-check';
import { fieldDifferences, formatDifference, nearest } from './field-differences';

interface Wanted {
  id?: string;
  pattern: unknown;
}

/** Matches the entries that a collection gained with those expected. */
export function checkCreated(check: ChangeCheck, expected: unknown, created: Entry[], path: Path): void {
  if (isMatcher(expected)) {
    const records = created.map((entry) => entry.after ?? null);
    return checkTogether(check, expected, records, '+', path);
  }
  if (!isList(expected) && !isRecord(expected)) {
    throw check.misuse(
      path,
      `"created" must be a list of records, or an object of them by id, not ${print(expected)}.`,
    );
  }
  const wanted: Wanted[] = isList(expected)
    ? expected.map((pattern) => ({ pattern }))
    : Object.entries(expected).map(([id, pattern]) => ({ id, pattern }));
  const options = { partial: true, shape: check.shape };
  const hasId = ({ id }: Wanted, entry: Entry) => id === undefined || id === `${entry.key}`;
  const { unmet, spare } = matchOneToOne(
    wanted,
    created,
    (one, entry) => hasId(one, entry) && matches(one.pattern, entry.after, options, [...path, entry.key]),
  );

  for (const one of unmet) {
    const near = nearest(
      spare.filter((entry) => hasId(one, entry)),
      (entry) => fieldDifferences(one.pattern, entry.after, options, [...path, entry.key]),
    );
    if (near) {
      const { key, after } = near.candidate;
      spare.splice(spare.indexOf(near.candidate), 1);
      const text = `+ ${formatPath([...path, key])}  was created with other values`;
      check.wrong([...path, key], text, one.pattern, after, near.differences.map(formatDifference));
    } else {
      const place = formatPath(one.id === undefined ? path : [...path, one.id]);
      const text = `+ ${place}  ${print(one.pattern)} was not created`;
      const tally = `expected ${count(wanted.length, 'new record')}, found ${created.length}`;
      check.missing(text, one.pattern, undefined, created.length > 0 ? tally : undefined);
    }
  }
  check.unlisted(spare, path, wanted.length);
}

/** Matches the entries that a collection lost with those expected. */
export function checkDeleted(check: ChangeCheck, expected: unknown, deleted: Entry[], path: Path): void {
  // A plain value in an array has nothing to go by but itself.
  const nameOf = ({ key, before = null }: Entry) => (typeof key === 'number' && !isRecord(before) ? before : key);
  if (isMatcher(expected)) return checkTogether(check, expected, deleted.map(nameOf), '-', path);
  if (!isList(expected)) throw check.misuse(path, `"deleted" must be a list of ids, not ${print(expected)}.`);

  const { unmet, spare } = matchOneToOne(expected, deleted, (pattern, entry) => {
    const name = nameOf(entry);
    if (typeof pattern !== 'object') return typeof entry.key === 'string' ? String(pattern) === name : pattern === name;
    if (isMatcher(pattern)) return fitsNameOrValue(pattern, name, entry.before);
    return matches(pattern, entry.before, { partial: true, shape: check.shape }, [...path, entry.key]);
  });
  for (const pattern of unmet)
    check.missing(`- ${formatPath(path)}  ${print(pattern)} was not deleted`, undefined, pattern);
  check.unlisted(spare, path, expected.length);
}

/** In `deleted`, a matcher may be about the id or about the record. */
function fitsNameOrValue(matcher: AsymmetricMatcher, name: Json, value: Json | undefined): boolean {
  if (!isInverse(matcher)) return matcher.asymmetricMatch(name) || matcher.asymmetricMatch(value);
  const isAboutFields = 'sample' in matcher && isRecord(matcher.sample);
  return matcher.asymmetricMatch(value) && (isAboutFields || matcher.asymmetricMatch(name));
}

function checkTogether(
  check: ChangeCheck,
  expected: AsymmetricMatcher,
  actual: unknown[],
  sign: string,
  path: Path,
): void {
  const label = `${sign} ${formatPath(path)}`;
  // An empty list is "anything" too, and would let an agent that did nothing pass.
  if (actual.length === 0 && !isInverse(expected))
    check.missing(`${label}  expected ${print(expected)}, but there were none`, expected, actual);
  else if (!expected.asymmetricMatch(actual))
    check.wrong(path, `${label}  ${formatDifference({ path: [], expected, actual })}`, expected, actual);
}
