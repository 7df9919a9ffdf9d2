import type { Change } from '../../core/diff/change';
import { Code } from '../../util/json/code';
import { groupBy } from '../../util/json/group-by';
import { isList, isRecord, type Json } from '../../util/json/json';
import { leavesOf } from '../../util/json/leaves';
import type { RunRecord } from '../../run/record/record';
import { REDACTED } from '../../util/text/secrets';
import { wordsIn, wordsOf } from '../../util/text/words';

type Tree = Record<string, unknown>;

const VERBS = ['created', 'updated', 'deleted'];
const ID_FIELD = /(^|_)id$|[a-z]I[dD]$/;

/** The `expect.changes` that states a run's net changes. Unlike the audit's advice, it has no state to go by. */
export function changesFromRun(run: RunRecord): Tree {
  const isGenerated = generatedIn(run);

  /** In the pattern of a new record a generated field is left out, and elsewhere it matches any value. */
  function open(value: Json | undefined, field: string, partial: boolean): unknown {
    if (value === undefined) return new Code('undefined');
    if (isGenerated(value, field)) return new Code(`expect.any(${typeof value === 'number' ? 'Number' : 'String'})`);
    if (isList(value)) return value.map((item) => open(item, field, partial));
    if (!isRecord(value)) return value;
    if (!partial && Object.keys(value).some((key) => isGenerated(key, ''))) return new Code('expect.anything()');
    const kept = Object.entries(value).filter(
      ([key, part]) => !partial || !(isGenerated(part, key) || isGenerated(key, '')),
    );
    return Object.fromEntries(kept.map(([key, part]) => [key, open(part, key, partial)]));
  }

  const keyOf = ({ path }: Change) => path.at(-1) ?? '';
  const byKey = (changes: Change[], partial: boolean) =>
    Object.fromEntries(changes.map((change) => [keyOf(change), open(change.after, `${keyOf(change)}`, partial)]));
  /** Only then is it certain that what holds it is a record, and no array. */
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
  return place(
    run.changes.filter(({ kind }) => kind !== 'reordered'),
    0,
  );
}

/** What the run found to be generated, and the ids of new records, unless the agent had sent them. */
function generatedIn({ calls, changes, generated }: RunRecord): (value: Json, field: string) => boolean {
  const made = new Set(generated);
  for (const { kind, path, after, calls: writers } of changes) {
    const id = path.at(-1);
    if (kind !== 'created' || typeof id !== 'string' || !isRecord(after)) continue;
    const sent = calls
      .filter(({ number }) => number <= (writers[0] ?? Infinity))
      .flatMap(({ args }) => leavesOf(args ?? null));
    // A small number may be any argument, so it counts only as the record's own id.
    const isOwn = (field: unknown) =>
      !/^\d+$/.test(id) || field === 'id' || (after.id === undefined && ID_FIELD.test(`${field as string}`));
    const wasSent = sent.some(([place, leaf]) =>
      `${leaf as string}` === id ? isOwn(place.at(-1)) : wordsOf(leaf).some((word) => id.includes(word)),
    );
    const looksLikeId =
      /\d/.test(id) || Object.entries(after).some(([field, value]) => ID_FIELD.test(field) && value === id);
    if (looksLikeId && !wasSent) made.add(id);
  }
  return (value, field) => {
    if (typeof value !== 'string' && typeof value !== 'number') return false;
    const text = `${value}`;
    if (text.includes(REDACTED)) return true;
    // In any other field, a serial number may as well be that of an older record.
    if (/^\d{1,9}$/.test(text)) return made.has(text) && field === 'id';
    return made.has(text) || wordsIn(text).some((each) => made.has(each));
  };
}
