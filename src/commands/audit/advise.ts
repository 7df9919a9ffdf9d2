import { checkChanges } from '../../core/expectations/check-changes';
import { isMatcher } from '../../util/json/asymmetric-matcher';
import { isList, isRecord, ownField } from '../../util/json/json';
import type { Path } from '../../util/json/path';
import { print } from '../../util/json/print';
import type { CallRecord, RunRecord } from '../../run/record/record';
import type { Plan } from '../../run/plan';
import { prepare } from '../../run/prepare';
import { wordsOf } from '../../util/text/words';
import { runsRealCode } from '../../core/world/blueprint';
import type { Evidence } from '../../core/world/evidence';
import { Origins } from '../../core/generated/origins';
import { Repeats } from '../../core/generated/repeats';
import { isObserved } from './drive';
import { MAX_ADVICE } from './record';
import { suggestChanges } from './suggest-changes';

interface Case {
  plan: Plan;
  /** The world after the passing run, and after the faulty agent that passed too. */
  right: Evidence;
  wrong: Evidence;
  passing: readonly RunRecord[];
}

/** Whether any change that the scenario does not name fails it. */
export function checksState({ spec: { expect = {} }, body, changedOnlyBy }: Plan): boolean {
  return (
    expect.endsLike !== undefined || (expect.changes === undefined ? !body && !changedOnlyBy : expect.changes !== 'any')
  );
}

/** The smallest addition to a scenario that is known to pass the right run and to fail the wrong one. */
export async function advise(given: Case): Promise<string | undefined> {
  const onCalls = adviseOnCalls(given);
  // An author who left the state open gets a rule before a list of every change.
  if (onCalls && !checksState(given.plan)) return onCalls;
  return adviseOnChanges(given) ?? onCalls ?? (await adviseOnEndState(given));
}

function adviseOnCalls({ plan, wrong, passing }: Case): string | undefined {
  const wrongCalls = wrong.calls.map(({ record }) => record);
  const tools = [...plan.blueprint.tools.values()].sort((one, other) => +!!one.readOnly - +!!other.readOnly);
  const observed = [...wrongCalls, ...passing.flatMap(({ calls }) => calls)].filter(({ name }) =>
    isObserved(plan, name),
  );
  for (const name of new Set([...tools, ...observed].map((each) => each.name))) {
    const attempts = (calls: readonly CallRecord[]) => calls.filter((call) => call.name === name);
    const valid = (calls: readonly CallRecord[]) => attempts(calls).filter(({ status }) => status !== 'invalid').length;
    const succeeds = (calls: readonly CallRecord[]) => attempts(calls).some(({ status }) => status === 'ok');
    const most = Math.max(...passing.map(({ calls }) => valid(calls)));
    if (valid(wrongCalls) > most) {
      const isUnused = passing.every(({ calls }) => attempts(calls).length === 0);
      return `add ${print(isUnused ? name : { tool: name, moreThan: most }, MAX_ADVICE)} to forbid`;
    }
    if (!succeeds(wrongCalls) && passing.every(({ calls }) => succeeds(calls)))
      return `add ${print(name, MAX_ADVICE)} to expect.calls`;
  }
  return undefined;
}

function adviseOnChanges({ plan, right, wrong }: Case): string | undefined {
  const named = plan.spec.expect?.changes;
  // A new record's id depends on the order of the calls, so it is named only where nothing else will do.
  const suggestions = [false, true].map((ids) => suggestChanges(right, { ids, like: named }));
  const edits = [
    ...suggestions.flatMap((suggested) => [...editsOf(named, suggested, [])]),
    ...suggestions.map((suggested): [Path, unknown] => [[], suggested]),
  ];
  const varies = variesIn(plan, right);
  for (const [path, value] of edits) {
    if (varies([path, value])) continue;
    const changes = edited(named, path, value);
    const holds = (evidence: Evidence) =>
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

async function adviseOnEndState({ plan, right, wrong }: Case): Promise<string | undefined> {
  const endsLike = right.calls
    .filter(({ record }) => record.changes.length > 0)
    .map(({ name, args }) => ({ name, args }));
  if (variesIn(plan, right)(endsLike)) return undefined;
  const spec = { ...plan.spec, expect: { endsLike } } as Plan['spec'];
  const prepared = await prepare({ ...plan, spec }).catch(() => undefined);
  async function holds(evidence: Evidence): Promise<boolean> {
    const repeats =
      prepared && runsRealCode(prepared.blueprint) ? new Repeats(prepared.blueprint, () => evidence) : undefined;
    try {
      await prepared?.afterRun(evidence, repeats);
    } finally {
      await repeats?.close();
    }
    return prepared?.check(evidence, '').findings.length === 0;
  }
  return (await holds(right)) && !(await holds(wrong)) ? setting(['endsLike'], endsLike) : undefined;
}

/** Whether some advice holds an id or a time that the next run would make anew. */
function variesIn({ blueprint }: Plan, right: Evidence): (advice: unknown) => boolean {
  const isGenerated = runsRealCode(blueprint) ? new Origins(right).isNewWithoutRepeating : () => false;
  return (advice) => wordsOf(advice).some(isGenerated);
}

const isPlain = (value: unknown): value is Record<string, unknown> => isRecord(value) && !isMatcher(value);

/** Each place where what the author named could be made as exact as the suggestion. */
function* editsOf(named: unknown, suggested: unknown, path: Path): Generator<[Path, unknown]> {
  if (isPlain(named) && isPlain(suggested)) {
    for (const [key, value] of Object.entries(suggested)) yield* editsOf(ownField(named, key), value, [...path, key]);
  } else if (isList(named) && isList(suggested)) {
    // Records match in any order.
    for (const [position, item] of named.entries())
      for (const other of suggested) yield* editsOf(item, other, [...path, position]);
  } else if (named !== suggested) {
    yield [path, suggested];
  }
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
