import type { Change } from '../../core/diff/change';
import type { Evidence } from '../../core/world/evidence';
import type { RunRecord } from '../../run/record/record';
import { accessOf, toCode } from '../../util/json/code';
import { equalJson } from '../../util/json/equal-json';
import { isList, type Json } from '../../util/json/json';
import { formatPath, type Path } from '../../util/json/path';

/**
 * An entry of `invariants`, as code, against `blamed` calls that are right in themselves, as a repeated write is. The
 * invariant is about the state, so a retry that changes nothing passes it.
 */
export function writeInvariant(
  blamed: readonly number[],
  evidence: Evidence,
  passing: readonly RunRecord[],
): string | undefined {
  const { shape, start, end, calls } = evidence;
  // The first of two equal records may be the one that is left over.
  const tools = blamed.map((number) => calls[number - 1]?.name);
  const changes = evidence.changes.filter(
    (change) => !shape.ignoresChange(change) && change.calls.some((call) => tools.includes(calls[call - 1]?.name)),
  );
  const sizeAt = (state: Json, path: Path) => Object.keys(shape.valueAt(state, path) ?? {}).length;
  const entry = (name: string, test: string) => `${toCode(name)}: (state) => ${test}`;
  const valueAt = (path: Path) => accessOf('state', byPosition(path, evidence), 'maybe');

  for (const { kind, path: changed } of changes.filter(({ kind }) => kind === 'created' || kind === 'deleted')) {
    const place = changed.slice(0, -1);
    const growth = (change: Change) =>
      equalJson(change.path.slice(0, -1), place)
        ? Number(change.kind === 'created') - Number(change.kind === 'deleted')
        : 0;
    const sizes = [0, ...passing.map((run) => run.changes.reduce((sum, change) => sum + growth(change), 0))].map(
      (grown) => sizeAt(start, place) + grown,
    );
    const [words, sign, bound] =
      kind === 'created' ? ['most', '<=', Math.max(...sizes)] : ['least', '>=', Math.min(...sizes)];
    if (kind === 'created' ? sizeAt(end, place) > bound : sizeAt(end, place) < bound)
      return entry(
        `${formatPath(place)} has at ${words} ${bound}`,
        `Object.keys(${valueAt(place)} ?? {}).length ${sign} ${bound}`,
      );
  }
  const isExpected = ({ path, after }: Change) =>
    passing.some((run) => run.changes.some((change) => equalJson(change.path, path) && equalJson(change.after, after)));
  const wrong = changes.find((change) => change.after !== undefined && !isExpected(change));
  if (!wrong) return undefined;
  const [value, text] = [valueAt(wrong.path), JSON.stringify(wrong.after)];
  const test =
    typeof wrong.after === 'object'
      ? `JSON.stringify(${value}) !== ${toCode(text)}`
      : `${value} !== ${toCode(wrong.after)}`;
  return entry(`${formatPath(wrong.path)} does not go wrong`, test);
}

/** A change names a record of an array by its id. */
function byPosition(path: Path, { shape, end }: Evidence): Path {
  return path.map((step, depth) => {
    const parent = shape.valueAt(end, path.slice(0, depth));
    return isList(parent) ? parent.indexOf(shape.child(parent, path.slice(0, depth), step) ?? null) : step;
  });
}
