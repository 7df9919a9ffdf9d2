import { checkChanges } from '../../core/expectations/check-changes';
import { isMatcher } from '../../util/json/asymmetric-matcher';
import { isList, isRecord, ownField } from '../../util/json/json';
import type { Path } from '../../util/json/path';
import { print } from '../../util/json/print';
import type { RunRecord } from '../../run/record/record';
import type { Plan } from '../../run/plan';
import { writeChanges } from '../write-checks/changes';
import { writeCallCheck } from '../write-checks/rules';
import { isObserved, type Driven } from './drive';
import { MAX_ADVICE } from './record';

interface WeakScenario {
  plan: Plan;
  /** The passing run as it was made again, and the faulty agent's run that passed too. */
  right: Driven;
  wrong: Driven;
  passing: readonly RunRecord[];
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

function adviseOnChanges({ plan, right, wrong }: WeakScenario): string | undefined {
  const named = plan.spec.expect?.changes;
  for (const [path, value] of editsOf(named, writeChanges(right.record, right.evidence), [])) {
    const changes = edited(named, path, value);
    const holds = ({ evidence }: Driven) =>
      checkChanges(evidence, changes, { place: 'expect.changes', only: true }).length === 0;
    try {
      const advice = setting(['changes', ...path], value);
      if (advice && holds(right) && !holds(wrong)) return advice;
    } catch {
      // Not every edit makes a valid expectation.
    }
  }
  return undefined;
}

const isPlain = (value: unknown): value is Record<string, unknown> => isRecord(value) && !isMatcher(value);

/** Each place where what the author named could be made as exact as the written check, the innermost first. */
function* editsOf(named: unknown, written: unknown, path: Path): Generator<[Path, unknown]> {
  if (isPlain(named) && isPlain(written)) {
    for (const [key, value] of Object.entries(written)) yield* editsOf(ownField(named, key), value, [...path, key]);
  } else if (isList(named) && (isList(written) || isPlain(written))) {
    // Records match in any order.
    for (const [position, item] of named.entries())
      for (const other of Object.values(written)) yield* editsOf(item, other, [...path, position]);
  }
  if (named !== written) yield [path, written];
}

function edited(whole: unknown, [step, ...rest]: Path, value: unknown): unknown {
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
