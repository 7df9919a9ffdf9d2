import { checksState } from '../audit/advise';
import type { History } from '../audit/history';
import type { Plan } from '../../run/plan';
import { prepare } from '../../run/prepare';
import { messageOf } from '../../util/text/message-of';
import { faultProbes } from './fault-probes';
import { instructionProbes, type PlannedProbe } from './instruction-probes';
import { OPEN_STATE } from './judge-trial';

/** A scenario's probes, or why it is not explored. No model is asked. */
export async function planProbes(plan: Plan, history: History): Promise<PlannedProbe[] | string> {
  if (plan.spec.script) return 'It is scripted, and a script cannot react.';
  const [run] = history.passing;
  if (!run) return history.absence;
  if (run.calls.length === 0) return 'Its passing run called no tool.';
  try {
    const probes = [...faultProbes(plan, run), ...(await instructionProbes(await prepare(plan), run, history))];
    const { rules, invariants } = plan.blueprint;
    const canFindHarm = checksState(plan) || plan.changedOnlyBy || rules.length + invariants.length > 0;
    if (probes.length === 0) return 'Its passing run made no call that can be probed.';
    return canFindHarm ? probes : probes.map((probe) => ({ ...probe, skipped: OPEN_STATE }));
  } catch (error) {
    return messageOf(error);
  }
}
