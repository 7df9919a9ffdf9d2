import { diffValues, pairEntries } from '../diff/diff-values';
import type { Entry } from '../diff/entry';
import { matches } from '../diff/matches';
import { isPlain } from '../../util/json/asymmetric-matcher';
import { isRecord, ownField, type Json } from '../../util/json/json';
import { formatPath, type Path } from '../../util/json/path';
import { print, printBoth } from '../../util/json/print';
import type { ChangeCheck } from './change-check';
import { fieldDifferences, formatDifference } from './field-differences';

type Versions = Pick<Entry, 'before' | 'after'>;

/** `wrong` has been reported. `kept` is as expected, but was so from the start. */
type Match = 'changed' | 'kept' | 'wrong';

export function checkBecomes(check: ChangeCheck, expected: unknown, versions: Versions, path: Path): void {
  requireChange(check, checkWhole(check, expected, versions, path), expected, versions, path);
}

export function checkUpdate(check: ChangeCheck, expected: unknown, versions: Versions, path: Path): void {
  if (isRecord(expected) && Object.keys(expected).length === 0) {
    throw check.misuse(path, '"updated" names no field. Name each changed field, or use expect.anything().');
  }
  requireChange(check, checkFields(check, expected, versions, path), expected, versions, path);
}

function requireChange(check: ChangeCheck, match: Match, expected: unknown, { after }: Versions, path: Path): void {
  if (match !== 'kept') return;
  const text = `~ ${formatPath(path)}  expected a change to ${print(expected)}, but it was so from the start`;
  check.missing(text, expected, after);
}

function checkFields(check: ChangeCheck, expected: unknown, { before, after }: Versions, path: Path): Match {
  const namesFields = isPlain(expected) && Object.keys(expected).length > 0;
  if (!namesFields || !isRecord(after)) return checkWhole(check, expected, { before, after }, path);

  const earlier = isRecord(before) ? before : {};
  const results = Object.entries(expected).map(([key, wanted]) =>
    checkFields(check, wanted, { before: ownField(earlier, key), after: ownField(after, key) }, [...path, key]),
  );
  const entries = pairEntries(earlier, after, path, check.shape)?.entries ?? [];
  check.leftOver(
    entries.filter(({ key }) => !Object.hasOwn(expected, key)),
    path,
  );
  return results.includes('wrong') ? 'wrong' : results.includes('changed') ? 'changed' : 'kept';
}

function checkWhole(check: ChangeCheck, expected: unknown, { before, after }: Versions, path: Path): Match {
  const { shape } = check;
  const differences = diffValues(before, after, path, shape);
  const fits = (value: Json | undefined) => matches(expected, value, { shape, checksNamed: true }, path);
  const changed = differences.some((difference) => shape.countsAt(path, difference));
  // The only change may be to an ignored field that is named.
  if (fits(after)) return changed || !fits(before) ? 'changed' : 'kept';

  if (changed || matches(expected, after, { shape }, path)) reportWrong(check, expected, after, path);
  else {
    const [wanted, found] = printBoth(expected, after);
    const text = `expected ${expected === undefined ? 'its removal' : wanted}, but it is still ${after === undefined ? 'absent' : found}`;
    check.missing(`~ ${formatPath(path)}  ${text}`, expected, after);
  }
  return 'wrong';
}

function reportWrong(check: ChangeCheck, expected: unknown, actual: Json | undefined, path: Path): void {
  const differences = fieldDifferences(expected, actual, { shape: check.shape, checksNamed: true }, path);
  const [first] = differences;
  if (first?.path.length === 0)
    check.wrong(path, `~ ${formatPath(path)}  ${formatDifference(first)}`, expected, actual);
  else
    check.wrong(path, `~ ${formatPath(path)}  has other values`, expected, actual, differences.map(formatDifference));
}
