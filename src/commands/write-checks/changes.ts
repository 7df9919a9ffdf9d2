import type { Change } from '../../core/diff/change';
import { namesItem } from '../../core/diff/form-fields';
import { idOf } from '../../core/diff/ids';
import type { Shape } from '../../core/diff/shape';
import type { Evidence } from '../../core/world/evidence';
import type { RunRecord } from '../../run/record/record';
import { Code } from '../../util/json/code';
import { groupBy } from '../../util/json/group-by';
import { isList, isRecord, type Json } from '../../util/json/json';
import { startsWith, type Path } from '../../util/json/path';
import { generatedIn } from './generated-in';

type Tree = Record<string, unknown>;
type KnownWorld = Pick<Evidence, 'shape' | 'end'>;

const VERBS = ['created', 'updated', 'deleted'];

/** Prints as its source code and works as a matcher, so that a check can be tried before it is shown. */
class Matcher extends Code {
  constructor(
    text: string,
    readonly asymmetricMatch: (value: unknown) => boolean,
  ) {
    super(text);
  }

  toAsymmetricMatcher(): string {
    return this.text;
  }
}

const ABSENT = new Matcher('undefined', (value) => value === undefined);
const ANY_NUMBER = new Matcher('expect.any(Number)', (value) => typeof value === 'number');
const ANY_TEXT = new Matcher('expect.any(String)', (value) => typeof value === 'string');
const ANYTHING = new Matcher('expect.anything()', (value) => value !== undefined && value !== null);

/**
 * The `expect.changes` that states a run's net changes, with generated ids and times left open. Stored results have no
 * `world`. With one, what the world ignores is left out, and a new order is stated.
 */
export function writeChanges(run: Pick<RunRecord, 'calls' | 'changes' | 'generated'>, world?: KnownWorld): Tree {
  const isGenerated = generatedIn(run);

  /** In the pattern of a new record a generated field is left out, and elsewhere it matches any value. */
  function open(value: Json | undefined, field: string, partial: boolean): unknown {
    if (value === undefined) return ABSENT;
    if (isGenerated(value, field)) return typeof value === 'number' ? ANY_NUMBER : ANY_TEXT;
    if (isList(value)) return value.map((item) => open(item, field, partial));
    if (!isRecord(value)) return value;
    if (!partial && Object.keys(value).some((key) => isGenerated(key, ''))) return ANYTHING;
    // The pattern of a form must name every item of a list.
    const kept = Object.entries(value).filter(
      ([key, part]) => !partial || !((isGenerated(part, key) && !namesItem(key)) || isGenerated(key, '')),
    );
    return Object.fromEntries(kept.map(([key, part]) => [key, open(part, key, partial)]));
  }

  const keyOf = ({ path }: Change) => path.at(-1) ?? '';
  const byKey = (changes: Change[], partial: boolean) =>
    Object.fromEntries(changes.map((change) => [keyOf(change), open(change.after, `${keyOf(change)}`, partial)]));
  /** Only for such a change is it certain that its parent is a record, and no array. */
  const isField = (change: Change) =>
    typeof keyOf(change) === 'string' && !isGenerated(keyOf(change), '') && !isRecord(change.after ?? change.before);

  function place(changes: Change[], depth: number): Tree {
    const own = changes.filter(({ path }) => path.length === depth + 1);
    const inner = [
      ...groupBy(
        changes.filter(({ path }) => path.length > depth + 1),
        ({ path }) => path[depth],
      ),
    ];
    // The top of the state takes no verbs, and a field that is named like one would be taken for it.
    if (depth === 0 || changes.some(({ path }) => VERBS.includes(`${path[depth]}`))) {
      const whole = own.map((change) => [keyOf(change), { becomes: open(change.after, `${keyOf(change)}`, false) }]);
      return Object.fromEntries([...whole, ...inner.map(([key, below]) => [key, place(below, depth + 1)])]) as Tree;
    }
    const records = inner.filter(([, below]) =>
      below.every((change) => change.path.length === depth + 2 && isField(change)),
    );
    const [created = [], updated = [], deleted = []] = ['created', 'updated', 'deleted'].map((kind) =>
      own.filter((change) => change.kind === kind),
    );
    const asList = created.some((change) => typeof keyOf(change) === 'number' || isGenerated(keyOf(change), 'id'));
    const fields = {
      ...byKey(updated, false),
      ...Object.fromEntries(records.map(([key, below]) => [key ?? '', byKey(below, false)])),
    };
    return {
      ...(created.length > 0 && {
        created: asList ? created.map(({ after }) => open(after, '', true)) : byKey(created, true),
      }),
      ...(Object.keys(fields).length > 0 && { updated: fields }),
      ...(deleted.length > 0 && {
        deleted: deleted.map((change) => (typeof keyOf(change) === 'number' ? change.before : keyOf(change))),
      }),
      ...Object.fromEntries(
        inner.filter((each) => !records.includes(each)).map(([key, below]) => [key ?? '', place(below, depth + 1)]),
      ),
    };
  }
  const counted = world ? countedChanges(run.changes, world) : run.changes.filter(({ kind }) => kind !== 'reordered');
  return place(counted, 0);
}

/** The changes that expectations count. An ordered array that was reordered can only be stated whole. */
function countedChanges(changes: readonly Change[], { shape, end }: KnownWorld): Change[] {
  const counted = changes.filter((change) => !shape.ignoresChange(change));
  const reordered = counted.filter(({ kind }) => kind === 'reordered').map(({ path }) => path);
  return counted
    .filter(({ path }) => !reordered.some((outer) => path.length > outer.length && startsWith(path, outer)))
    .map(({ kind, path, before, after, calls }) =>
      kind === 'reordered'
        ? { kind: 'updated', path, after: withoutIgnored(shape.valueAt(end, path), path, shape), calls }
        : { kind, path, before: withoutIgnored(before, path, shape), after: withoutIgnored(after, path, shape), calls },
    );
}

/** An expectation that names an ignored field has it checked, so those fields are left out. */
function withoutIgnored(value: Json | undefined, path: Path, shape: Shape): Json | undefined {
  if (isList(value)) {
    const field = shape.idField(path, value);
    return value.map((item, at) => withoutIgnored(item, [...path, (field && idOf(item, field)) ?? at], shape) ?? null);
  }
  if (!isRecord(value)) return value;
  const counted = Object.entries(value).filter(([key]) => !shape.ignores([...path, key]));
  return Object.fromEntries(counted.map(([key, part]) => [key, withoutIgnored(part, [...path, key], shape) ?? null]));
}
