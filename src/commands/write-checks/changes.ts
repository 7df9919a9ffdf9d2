import type { Change } from '../../core/diff/change';
import { namesItem } from '../../core/diff/form-fields';
import { idOf } from '../../core/diff/ids';
import type { Shape } from '../../core/diff/shape';
import type { Evidence } from '../../core/world/evidence';
import type { RunRecord } from '../../run/record/record';
import { isPlain } from '../../util/json/asymmetric-matcher';
import { equalJson } from '../../util/json/equal-json';
import { groupBy } from '../../util/json/group-by';
import { isList, isRecord, ownField, type Json } from '../../util/json/json';
import { startsWith, type Path } from '../../util/json/path';
import { REDACTED } from '../../util/text/secrets';
import { readTime } from '../../util/text/times';
import { wordsOf } from '../../util/text/words';
import { generatedIn } from './generated-in';
import { identifyRow } from './identify-row';
import { ABSENT, anyLike, ANYTHING, LEFT_OUT, Matcher, textLike } from './matchers';

export type Tree = Record<string, unknown>;
type KnownRun = Pick<RunRecord, 'calls' | 'changes' | 'generated'>;
type KnownWorld = Pick<Evidence, 'shape' | 'start' | 'end'> & {
  /** For what is read from the two states, which have the real values. */
  redact?: <Value>(value: Value) => Value;
  /** What a generated word stands for, where that was a choice. The check cannot say it, so its comment does. */
  meaningOf?(word: string): string | undefined;
};

const VERBS = ['created', 'updated', 'deleted'];

/**
 * The `expect.changes` that states a run's net changes, with generated ids and times left open. Stored results have no
 * `world`. With one, what the world ignores is left out, a new order is stated, and a row with a generated key is chosen by its fields.
 */
export const writeChanges = (run: KnownRun, world?: KnownWorld) => withoutLeftOut(patternOf(run, world)) as Tree;

export function withoutLeftOut(pattern: unknown): unknown {
  if (isList(pattern)) return pattern.map(withoutLeftOut);
  if (!isPlain(pattern)) return pattern;
  const kept = Object.entries(pattern).filter(([, part]) => part !== LEFT_OUT);
  return Object.fromEntries(kept.map(([key, part]) => [key, withoutLeftOut(part)]));
}

/** As `writeChanges`, but with `LEFT_OUT` for each field that is to be left out. */
export function patternOf(run: KnownRun, world?: KnownWorld): Tree {
  const isGenerated = generatedIn(run);

  /** In the pattern of a new record a generated field is left out, and elsewhere it matches any value. */
  function open(value: Json | undefined, field: string, partial: boolean): unknown {
    if (value === undefined) return ABSENT;
    if (isGenerated(value, field)) {
      const isPartly = typeof value === 'string' && field !== 'id' && !value.includes(REDACTED);
      const why = wordsOf(value)
        .map((word) => world?.meaningOf?.(word))
        .find(Boolean);
      const pattern = isPartly && textLike(value, (word) => isGenerated(word, 'id'), why);
      return pattern || anyLike(value as string | number, why);
    }
    if (isList(value)) return value.map((item) => open(item, field, partial));
    if (!isRecord(value)) return value;
    if (!partial && Object.keys(value).some((key) => isGenerated(key, ''))) return ANYTHING;
    const named = Object.entries(value).filter(([key]) => !isGenerated(key, ''));
    return Object.fromEntries(
      named.map(([key, part]) => {
        const opened = open(part, key, partial);
        // The pattern of a form must name every item of a list.
        const isAny = opened instanceof Matcher && /^expect\.any\(\w+\)$/.test(opened.text);
        return [key, partial && isAny && !namesItem(key) ? LEFT_OUT : opened];
      }),
    );
  }

  function changedFields(before: Json | undefined, after: Json | undefined, field: string): unknown {
    if (!isRecord(before) || !isRecord(after)) return open(after, field, false);
    const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])];
    const changed = keys.filter((key) => !equalJson(ownField(before, key), ownField(after, key)));
    return Object.fromEntries(
      changed.map((key) => [key, changedFields(ownField(before, key), ownField(after, key), key)]),
    );
  }

  /** The row at this path by its fields at the start, with what became of it. */
  function chosen(path: Path) {
    if (!world) return undefined;
    const { shape, start, end, redact = (value) => value } = world;
    const [before, after] = [start, end].map((state) => shape.valueAt(state, path));
    const others = Object.values(shape.valueAt(start, path.slice(0, -1)) ?? {}).filter((row) => row !== before);
    const [was, is] = [before, after].map((row) => redact(withoutIgnored(row, path, shape)));
    const where = identifyRow(was, others as Json[], isGenerated);
    return where && { where, to: changedFields(was, is, '') };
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
    // The two forms of `updated` cannot be mixed, so one generated key has every row chosen by its fields.
    const byFields = inner.some(([key = '']) => isGenerated(key, ''))
      ? inner.map(([, [change]]) => chosen(change?.path.slice(0, depth + 1) ?? []))
      : [];
    const isByFields = byFields.length > 0 && byFields.every(Boolean) && own.every(({ kind }) => kind !== 'updated');
    const records = inner.filter(
      ([, below]) => isByFields || below.every((change) => change.path.length === depth + 2 && isField(change)),
    );
    const nameOf = (change: Change) => {
      const name = typeof keyOf(change) === 'number' ? change.before : keyOf(change);
      const mayVary = (word: string) =>
        isGenerated(word, '') || (isRecord(name) && (readTime(word)?.form ?? 'date') !== 'date');
      return (wordsOf(name).some(mayVary) && chosen(change.path)?.where) || name;
    };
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
      ...(Object.keys(fields).length > 0 && { updated: isByFields ? byFields : fields }),
      ...(deleted.length > 0 && { deleted: deleted.map(nameOf) }),
      ...Object.fromEntries(
        inner.filter((each) => !records.includes(each)).map(([key, below]) => [key ?? '', place(below, depth + 1)]),
      ),
    };
  }
  const counted = world ? countedChanges(run.changes, world) : run.changes.filter(({ kind }) => kind !== 'reordered');
  return place(counted, 0);
}

/** The changes that expectations count. An ordered array that was reordered can only be stated whole. */
function countedChanges(changes: readonly Change[], { shape, end, redact = (value) => value }: KnownWorld): Change[] {
  const counted = changes.filter((change) => !shape.ignoresChange(change));
  const reordered = counted.filter(({ kind }) => kind === 'reordered').map(({ path }) => path);
  return counted
    .filter(({ path }) => !reordered.some((outer) => path.length > outer.length && startsWith(path, outer)))
    .map(({ kind, path, before, after, calls }) =>
      kind === 'reordered'
        ? { kind: 'updated', path, after: redact(withoutIgnored(shape.valueAt(end, path), path, shape)), calls }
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
