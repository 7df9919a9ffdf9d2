import { checkChanges } from '../../core/expectations/check-changes';
import { isMatcher, isPlain } from '../../util/json/asymmetric-matcher';
import { isList, isRecord, ownField, type Json } from '../../util/json/json';
import type { Path } from '../../util/json/path';
import { print } from '../../util/json/print';
import { readTime } from '../../util/text/times';
import { mayBeDrawn, wordsOf } from '../../util/text/words';
import type { Evidence } from '../../core/world/evidence';
import type { RunRecord } from '../../run/record/record';
import type { Plan } from '../../run/plan';
import { writeChanges } from '../write-checks/changes';
import { ABSENT } from '../write-checks/matchers';
import { writeCallCheck } from '../write-checks/rules';
import { isObserved, type Driven } from './drive';
import { MAX_ADVICE } from './record';

interface WeakScenario {
  plan: Plan;
  /** The passing run as it was made again, and the faulty agent's run that passed too. */
  right: Driven;
  wrong: Driven;
  passing: readonly RunRecord[];
  /** Hears of advice to rule out a field, by its path in `expect.changes`. That advice names no value, so a draft can take it. */
  onExtra?(path: Path): void;
}

/** Whether any change that the scenario does not name fails it. */
export function checksState({ spec: { expect = {} }, body, changedOnlyBy }: Plan): boolean {
  return (
    expect.endsLike !== undefined || (expect.changes === undefined ? !body && !changedOnlyBy : expect.changes !== 'any')
  );
}

/** The smallest addition to a scenario that is known to pass the right run and to fail the wrong one. */
export function advise(given: WeakScenario): string | undefined {
  const onCalls = adviseOnCalls(given);
  // An author who left the state open gets a rule before a list of every change.
  if (onCalls && !checksState(given.plan)) return onCalls;
  return adviseOnChanges(given) ?? onCalls;
}

function adviseOnCalls({ plan, wrong, passing }: WeakScenario): string | undefined {
  const tools = [...plan.blueprint.tools.values()].sort((one, other) => +!!one.readOnly - +!!other.readOnly);
  const observed = [wrong.record, ...passing].flatMap(({ calls }) =>
    calls.filter(({ name }) => isObserved(plan, name)),
  );
  const [check] = [...tools, ...observed].flatMap(({ name }) => writeCallCheck(name, wrong.record, passing) ?? []);
  return check && `add ${print(check.entry, MAX_ADVICE)} to ${check.option}`;
}

function adviseOnChanges({ plan, right, wrong, onExtra }: WeakScenario): string | undefined {
  const named = plan.spec.expect?.changes;
  const [written, ofWrong] = [right, wrong].map(({ record, evidence }) => writeChanges(record, evidence));
  const edits = [written, ruleOutExtras(written, ofWrong)].flatMap((each) => [
    ...editsOf(named, each, [], right.evidence),
  ]);
  for (const [path, value] of edits) {
    const changes = edited(named, path, value);
    const holds = ({ evidence }: Driven) =>
      checkChanges(evidence, changes, { place: 'expect.changes', only: true }).length === 0;
    try {
      const advice = setting(['changes', ...path], value);
      if (!advice || !holds(right) || holds(wrong)) continue;
      if (value === ABSENT) onExtra?.(path);
      return advice;
    } catch {
      // Not every edit makes a valid expectation.
    }
  }
  return undefined;
}

/** The pattern of a new record passes any field that it does not name, so this names those that only the wrong run has. */
function ruleOutExtras(right: unknown, wrong: unknown): unknown {
  if (isList(right) && isList(wrong)) return right.map((item, at) => ruleOutExtras(item, wrong[at]));
  if (!isPlain(right) || !isPlain(wrong)) return right;
  const fieldOf = (key: string) => (Object.hasOwn(right, key) ? ruleOutExtras(right[key], wrong[key]) : ABSENT);
  return Object.fromEntries(Object.keys({ ...right, ...wrong }).map((key) => [key, fieldOf(key)]));
}

/** Each place where what the author named could be made as exact as the written check, the innermost first. */
function* editsOf(named: unknown, written: unknown, path: Path, evidence: Evidence): Generator<[Path, unknown]> {
  if (isPlain(named) && isPlain(written)) {
    for (const [key, value] of Object.entries(written))
      yield* editsOf(ownField(named, key), value, [...path, key], evidence);
  } else if (isList(named) && (isList(written) || isPlain(written))) {
    const others =
      path.at(-1) === 'updated' ? asWhereAndTo(written, path.slice(0, -1), evidence) : Object.values(written);
    // Records match in any order, so an entry could be made to describe another entry's record, and still hold.
    for (const [position, item] of named.entries())
      for (const other of others.filter((each) => agrees(item, each)))
        yield* editsOf(item, other, [...path, position], evidence);
  }
  if (named !== written) yield [path, written];
}

/** Updates by id, in the form that the author chose. An id or a time in a seed may be drawn anew, so those come last. */
function asWhereAndTo(byId: object, path: Path, { shape, start }: Evidence): object[] {
  const rank = ([, value]: [string, Json]) => Number(wordsOf(value).some((word) => mayBeDrawn(word) || readTime(word)));
  return Object.entries(byId).map(([id, to]: [string, unknown]) => {
    const was = shape.valueAt(start, [...path, id]);
    const fields = isRecord(was) && Object.entries(was).sort((one, other) => rank(one) - rank(other));
    return { to, where: fields ? Object.fromEntries(fields) : was };
  });
}

/** Whether nothing that the author named is otherwise in the written check. */
function agrees(named: unknown, written: unknown): boolean {
  if (named === undefined || written === undefined || isMatcher(written)) return true;
  // A written record lacks its generated fields, so a matcher cannot be tried on it.
  if (isMatcher(named)) return typeof written === 'object' || named.asymmetricMatch(written);
  if (isPlain(named) && isPlain(written))
    return Object.keys(named).every((key) => agrees(named[key], ownField(written, key)));
  return isList(named) ? isList(written) : named === written;
}

export function edited(whole: unknown, [step, ...rest]: Path, value: unknown): unknown {
  if (step === undefined) return value;
  if (isList(whole)) return whole.map((item, position) => (position === step ? edited(item, rest, value) : item));
  const record = isPlain(whole) ? whole : {};
  return { ...record, [step]: edited(ownField(record, `${step}`), rest, value) };
}

/** `undefined` for what could not be pasted: it is too long, or has a key that a literal takes for its prototype. */
function setting(path: Path, value: unknown): string | undefined {
  const steps = path.map((step) => (/^[a-z_$][\w$]*$/i.test(`${step}`) ? `.${step}` : `[${print(step, MAX_ADVICE)}]`));
  const text = `set expect${steps.join('')} to ${print(value, MAX_ADVICE)}`;
  return text.length < MAX_ADVICE && !/[ .]__proto__\b/.test(text) ? text : undefined;
}
