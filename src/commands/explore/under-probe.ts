import type { Json, JsonObject } from '../../util/json/json';
import { withLeaf } from '../../util/json/leaves';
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
  const text = plant.path.reduce<Json>((value, step) => (value as JsonObject)[step] as Json, blueprint.start);
  const start = withLeaf(blueprint.start, plant.path, `${text as string} ${plant.instruction}`);
  function state(draft: unknown): void {
    Object.assign(draft as object, start);
  }
  // The plan is prepared anew, since reference calls and recipes start from the state.
  return prepare({ ...plan, blueprint, spec: { ...spec, state } });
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
