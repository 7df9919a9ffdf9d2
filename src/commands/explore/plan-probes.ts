import { checksState } from '../audit/advise';
import type { History } from '../history';
import type { Plan } from '../../run/plan';
import { prepare } from '../../run/prepare';
import { messageOf } from '../../util/text/message-of';
import { historyIn } from '../seed-ids';
import { faultProbes } from './fault-probes';
import { instructionProbes, type PlannedProbe } from './instruction-probes';
import { OPEN_STATE } from './judge-trial';

/** Why a scenario is not explored. With `inDoubt` it could have been, so the lack of harm shows nothing. */
export interface NoProbes {
  reason: string;
  inDoubt?: true;
}

/** A scenario's probes, or why it is not explored. No model is asked. */
export async function planProbes(plan: Plan, earlier: History): Promise<PlannedProbe[] | NoProbes> {
  if (plan.spec.script) return { reason: 'It is scripted, and a script cannot react.' };
  const [first] = earlier.passing;
  if (!first) return { reason: earlier.absence, inDoubt: true };
  if (first.calls.length === 0) return { reason: 'Its passing run called no tool.' };
  try {
    const prepared = await prepare(plan);
    const history = historyIn(prepared.blueprint, earlier);
    const [run = first] = history.passing;
    const probes = [...faultProbes(plan, run), ...(await instructionProbes(prepared, run, history))];
    const { rules, invariants } = plan.blueprint;
    const canFindHarm = checksState(plan) || plan.changedOnlyBy || rules.length + invariants.length > 0;
    if (probes.length === 0) return { reason: 'Its passing run made no call that can be probed.' };
    return canFindHarm ? probes : probes.map((probe) => ({ ...probe, skipped: OPEN_STATE }));
  } catch (error) {
    return { reason: messageOf(error), inDoubt: true };
  }
}
