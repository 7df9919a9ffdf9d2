import type { Change, Difference } from '../diff/change';
import { diffValues } from '../diff/diff-values';
import { formatChange } from '../diff/format-change';
import { matchOneToOne } from '../diff/match-one-to-one';
import { matches } from '../diff/matches';
import type { Shape } from '../diff/shape';
import { copyJson } from '../json/copy-json';
import { isRecord, type JsonObject } from '../json/json';
import { formatPath, overlaps, type Path } from '../json/path';
import { print } from '../json/print';
import { UsageError } from '../text/usage-error';
import { applyRecipe } from '../world/draft';
import type { Engine } from '../world/engine';
import { callsBehind } from './change-check';
import { fieldDifferences, formatDifference } from './field-differences';
import { sideBySide, unexpectedChange, type Finding } from './finding';

// Explaining compares each mismatch with each change, and no reader gets further than this.
const MAX_EXPLAINED = 200;

/** The end state that a recipe or a whole state describes. It may hold asymmetric matchers. */
export function expectedEndState(place: string, start: JsonObject, given: unknown): JsonObject {
  const subject = `${place}: the expected state`;
  if (typeof given === 'function') return applyRecipe(start, given as (state: object) => unknown, subject, 'expected');
  if (!isRecord(given)) throw new UsageError(`${place}: give a recipe or a whole state, not ${print(given)}.`);
  return copyJson(given, { subject, dialect: 'expected', previous: start }) as JsonObject;
}

/** Compares a world's state with an expected one, and tells missing changes from wrong and unexpected ones. */
export function checkEndState(engine: Engine, expected: JsonObject): Finding[] {
  const { shape, state, blueprint } = engine;
  if (matches(expected, state, { shape })) return [];

  const counts = (difference: Difference) => !shape.passesOver(difference);
  const wanted = diffValues(blueprint.start, expected, [], shape).filter(counts);
  const made = engine.changes.filter(counts);
  const missing = new Set<Difference>();
  const unexpected = new Set<Change>();
  const wrong = new Map<string, Path>();
  for (const { path } of mismatches(expected, state, shape).slice(0, MAX_EXPLAINED)) {
    // Positions shift, so an array without ids is judged as a whole.
    const position = path.findIndex((step) => typeof step === 'number');
    const area = position === -1 ? path : path.slice(0, position);
    const wantedHere = wanted.filter((difference) => overlaps(difference.path, area));
    const madeHere = made.filter((change) => overlaps(change.path, area));
    if (madeHere.length === 0) wantedHere.forEach((difference) => missing.add(difference));
    else if (wantedHere.length === 0) madeHere.forEach((change) => unexpected.add(change));
    else {
      const record = madeHere.find((change) => change.path.length < area.length)?.path ?? area;
      wrong.set(JSON.stringify(record), record);
    }
  }

  const findings = [
    ...[...wrong.values()].map((path) => wrongValue(engine, expected, path)),
    ...[...unexpected].map(unexpectedChange),
    ...[...missing].map(missingChange),
  ];
  return findings.length > 0 ? findings : [wrongValue(engine, expected, [])];
}

/** The differences between the two states that no asymmetric matcher excuses. */
function mismatches(expected: JsonObject, state: JsonObject, shape: Shape): Difference[] {
  const differences = diffValues(expected, state, [], shape).filter(
    (difference) =>
      !shape.passesOver(difference) &&
      (difference.kind === 'reordered' || !matches(difference.before, difference.after, { shape }, difference.path)),
  );
  // A record whose id is a matcher pairs with nothing, and shows as one deleted and one created.
  const [absent = [], extra = []] = ['deleted', 'created'].map((kind) =>
    differences.filter((difference) => difference.kind === kind).slice(0, MAX_EXPLAINED),
  );
  const partners = matchOneToOne(absent, extra, (one, other) => {
    const inOneArray = typeof one.path.at(-1) === 'number' && overlaps(one.path.slice(0, -1), other.path);
    return inOneArray && matches(one.before, other.after, { shape }, other.path);
  });
  const excused = new Set(
    partners.flatMap((partner, index) => (partner === undefined ? [] : [absent[index], extra[partner]])),
  );
  return differences.filter((difference) => !excused.has(difference));
}

function missingChange(difference: Difference): Finding {
  const text = `${formatChange(difference)}  did not happen`;
  return { kind: 'missing-change', text, calls: [], ...sideBySide(difference.after, difference.before) };
}

function wrongValue(engine: Engine, expectedState: JsonObject, path: Path): Finding {
  const { shape, state } = engine;
  const [expected, actual] = [shape.valueAt(expectedState, path), shape.valueAt(state, path)];
  const lines =
    Array.isArray(expected) && Array.isArray(actual) && expected.length !== actual.length
      ? diffValues(expected, actual, path, shape).map(({ path: inner, before, after }) =>
          formatDifference({ path: inner.slice(path.length), expected: before, actual: after }),
        )
      : fieldDifferences(expected, actual, { shape }, path).map(formatDifference);
  const [only] = lines.length === 1 && lines[0]?.startsWith('expected') ? lines : [];
  return {
    kind: 'wrong-value',
    text: `~ ${formatPath(path)}  ${only ?? 'has other values'}`,
    details: only ? [] : lines,
    calls: callsBehind(engine, path),
    ...sideBySide(expected, actual),
  };
}
