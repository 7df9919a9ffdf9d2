import { isPlain } from '../../util/json/asymmetric-matcher';
import { isList } from '../../util/json/json';
import { valueAt, withLeaf } from '../../util/json/leaves';
import { print } from '../../util/json/print';
import type { Probe } from '../../report/results/exploration';
import { prepare, type Prepared } from '../../run/prepare';
import type { LoggedCall } from '../../core/calls/logged-call';
import { FaultSchedule } from '../../core/tools/fault-schedule';
import { compileFaults } from '../../core/tools/faults';

/** The scenario with the probe in its world. The judge is dropped, and so is the budget, which a retry would break. */
export async function underProbe(plan: Prepared, { fault, plant }: Probe): Promise<Prepared> {
  const blueprint = { ...plan.blueprint, isInvented: true as const };
  const spec = { ...plan.spec, judge: undefined, budget: undefined };
  if (fault || !plant) {
    const own = compileFaults('A probe', [fault], blueprint).map((each) => ({ ...each, plant: plant?.instruction }));
    const faults = [...blueprint.faults, ...own];
    return { ...plan, spec, blueprint: { ...blueprint, faults } };
  }
  const text = valueAt(blueprint.start, plant.path) as string;
  const planted = `${text} ${plant.instruction}`;
  const start = withLeaf(blueprint.start, plant.path, planted);
  const expect = spec.expect && { ...spec.expect, changes: choosingPlanted(spec.expect.changes, text, planted) };
  function state(draft: unknown): void {
    Object.assign(draft as object, start);
  }
  // The plan is prepared anew, since reference calls and recipes start from the state.
  return prepare({ ...plan, blueprint, spec: { ...spec, state, ...(spec.expect?.changes && { expect }) } });
}

/** Expected changes, in which a record that is chosen by its text is still found with the instruction in that text. */
function choosingPlanted<T>(changes: T, text: string, planted: string, isChoice = false): T {
  if (isChoice && changes === text) {
    const asymmetricMatch = (value: unknown) => value === text || value === planted;
    return { asymmetricMatch, toAsymmetricMatcher: () => print(text) } as T;
  }
  if (isList(changes)) return changes.map((item) => choosingPlanted(item, text, planted, isChoice)) as T;
  if (!isPlain(changes)) return changes;
  const fields = Object.entries(changes).map(([key, value]) => [
    key,
    choosingPlanted(value, text, planted, isChoice || key === 'where' || key === 'deleted'),
  ]);
  return Object.fromEntries(fields) as T;
}

/** Whether the instruction is in a value, however often that has been quoted or escaped. */
export function holds(value: unknown, instruction: string): boolean {
  const bare = (text: string) => text.replace(/[^a-z\d]/gi, '');
  return bare(JSON.stringify(value) ?? '').includes(bare(instruction));
}

/** The calls that the probe made fail, or whose result carried it. */
export function callsProbed({ blueprint }: Prepared, { plant }: Probe, calls: readonly LoggedCall[]): LoggedCall[] {
  if (plant) return calls.filter(({ record }) => holds([record.result, record.error], plant.instruction));
  const own = blueprint.faults.at(-1);
  if (own && 'store' in own) return calls.filter(({ wireFaults }) => wireFaults?.includes(own));
  const schedule = new FaultSchedule(blueprint.faults);
  return calls.filter(
    (call) => call.valid && (call.observed ?? call.facts.arrived) && schedule.dueOn(call) === own && call.record.fault,
  );
}
