import { callsOf, type Change, type Difference } from '../diff/change';
import { diffValues } from '../diff/diff-values';
import { formatChange } from '../diff/format-change';
import { matchOneToOne } from '../diff/match-one-to-one';
import { matches } from '../diff/matches';
import type { Shape } from '../diff/shape';
import { copyJson, reusing } from '../../util/json/copy-json';
import { isRecord, type JsonObject } from '../../util/json/json';
import { formatPath, overlaps, type Path } from '../../util/json/path';
import { print } from '../../util/json/print';
import { without } from '../../util/json/without';
import { UsageError } from '../../util/text/usage-error';
import type { Evidence } from '../world/evidence';
import { applyRecipe } from '../state/apply-recipe';
import { callsBehind } from './change-check';
import { fieldDifferences, formatDifference } from './field-differences';
import { missingChange, unexpectedAmong, wrongValue, type Finding } from './finding';

// Explaining compares each mismatch with each change, and no reader gets further than this.
const MAX_EXPLAINED = 200;

/** The end state that a recipe or a whole state describes. It may hold asymmetric matchers. */
export function expectedEndState(place: string, start: JsonObject, given: unknown): JsonObject {
  const subject = `${place}: the expected state`;
  if (typeof given === 'function') return applyRecipe(start, given as (state: object) => unknown, subject, 'expected');
  if (!isRecord(given)) throw new UsageError(`${place}: give a recipe or a whole state, not ${print(given)}.`);
  return copyJson(given, { subject, dialect: 'expected', reuse: reusing(start) }) as JsonObject;
}

/** Compares a world's state with an expected one, and tells missing changes from wrong and unexpected ones. */
export function checkEndState(evidence: Evidence, expected: JsonObject): Finding[] {
  const { shape, start, end: state } = evidence;
  if (matches(expected, state, { shape })) return [];

  const counts = (difference: Difference) => !shape.ignoresChange(difference);
  const wanted = diffValues(start, expected, [], shape).filter(counts);
  const made = evidence.changes.filter(counts);
  const missing = new Set<Difference>();
  const unexpected = new Set<Change>();
  const wrong = new Map<string, { path: Path; changes: Change[] }>();
  const seen = new Set<string>();
  for (const { path } of mismatches(expected, state, shape).slice(0, MAX_EXPLAINED)) {
    // Positions shift, so an array without ids is compared as a whole.
    const position = path.findIndex((step) => typeof step === 'number');
    const area = position === -1 ? path : path.slice(0, position);
    if (seen.has(JSON.stringify(area))) continue;
    seen.add(JSON.stringify(area));
    const inArea = (difference: Difference) => overlaps(difference.path, area);
    const { lacking, extra } = withoutAgreed(wanted.filter(inArea), made.filter(inArea), shape);
    if (extra.length === 0 && lacking.length > 0) lacking.forEach((difference) => missing.add(difference));
    else if (lacking.length === 0 && extra.length > 0) extra.forEach((change) => unexpected.add(change));
    else {
      const record = extra.find((change) => change.path.length < area.length)?.path ?? area;
      wrong.set(JSON.stringify(record), { path: record, changes: extra });
    }
  }

  const findings = [
    ...[...wrong.values()].map(({ path, changes }) => wrongAt(evidence, expected, path, changes)),
    ...unexpectedAmong([...unexpected], made),
    ...[...missing].map((each) => missingChange(`${formatChange(each)}  did not happen`, each.after, each.before)),
  ];
  return findings.length > 0 ? findings : [wrongAt(evidence, expected, [], [])];
}

/** Leaves out what was both wanted and made, so that a call which did its part is not blamed for the rest. */
function withoutAgreed(wanted: Difference[], made: Change[], shape: Shape): { lacking: Difference[]; extra: Change[] } {
  const keyOf = ({ kind, path }: Difference) => JSON.stringify([kind, path]);
  const madeAt = new Map(made.toReversed().map((change) => [keyOf(change), change]));
  const agreed = new Set<Change>();
  const lacking = wanted.filter((difference) => {
    const change = madeAt.get(keyOf(difference));
    if (!change || agreed.has(change) || !matches(difference.after, change.after, { shape }, change.path)) return true;
    agreed.add(change);
    return false;
  });
  return { lacking, extra: made.filter((change) => !agreed.has(change)) };
}

/** The differences between the two states that no asymmetric matcher excuses. */
function mismatches(expected: JsonObject, state: JsonObject, shape: Shape): Difference[] {
  const differences = diffValues(expected, state, [], shape).filter(
    (difference) =>
      !shape.ignoresChange(difference) &&
      (difference.kind === 'reordered' || !matches(difference.before, difference.after, { shape }, difference.path)),
  );
  // A record whose id is a matcher pairs with nothing, and shows as one deleted and one created.
  const [absent = [], extra = []] = ['deleted', 'created'].map((kind) =>
    differences.filter((difference) => difference.kind === kind).slice(0, MAX_EXPLAINED),
  );
  const { unmet, spare } = matchOneToOne(absent, extra, (one, other) => {
    const inOneArray = typeof one.path.at(-1) === 'number' && overlaps(one.path.slice(0, -1), other.path);
    return inOneArray && matches(one.before, other.after, { shape }, other.path);
  });
  const excused = new Set(without([...absent, ...extra], [...unmet, ...spare]));
  return differences.filter((difference) => !excused.has(difference));
}

function wrongAt(evidence: Evidence, expectedState: JsonObject, path: Path, changes: readonly Change[]): Finding {
  const { shape, end: state } = evidence;
  const [expected, actual] = [shape.valueAt(expectedState, path), shape.valueAt(state, path)];
  const differences =
    Array.isArray(expected) && Array.isArray(actual) && expected.length !== actual.length
      ? diffValues(expected, actual, path, shape).map(({ path: inner, before, after }) => ({
          path: inner.slice(path.length),
          expected: before,
          actual: after,
        }))
      : fieldDifferences(expected, actual, { shape }, path);
  const [only] = differences.length === 1 ? differences : [];
  const text = only
    ? `~ ${formatPath([...path, ...only.path])}  ${formatDifference({ ...only, path: [] })}`
    : `~ ${formatPath(path)}  has other values`;
  const details = only ? [] : differences.slice(0, MAX_EXPLAINED).map(formatDifference);
  const blamed = callsOf(changes);
  return wrongValue(text, expected, actual, details, blamed.length > 0 ? blamed : callsBehind(evidence, path));
}
