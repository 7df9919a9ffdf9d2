import { OUTSIDE } from '../../core/diff/change';
import { isRecord } from '../../util/json/json';
import { print } from '../../util/json/print';
import type { Probe } from '../../report/results/exploration';
import type { RunRecord } from '../../run/record/record';
import type { Plan } from '../../run/plan';
import { UNAVAILABLE } from '../../core/tools/faults';
import { isHosted, isObserved, lastAgentCall } from '../audit/drive';
import { wireProbes } from './wire-probes';

/** A lost reply after each write of a passing run, and an outage on each of its calls. */
export function faultProbes(plan: Plan, run: RunRecord): Probe[] {
  const made = run.calls.filter(({ status, number }) => status !== 'invalid' && number <= lastAgentCall(plan, run));
  // A tool may leave its write for later, and the write is then on no call.
  const wroteLater = run.changes.some(({ calls }) => calls.includes(OUTSIDE));
  const probes = made.flatMap(({ name: tool, args, changes, fault: ownFault, number }): Probe[] => {
    if (ownFault || plan.blueprint.tools.get(tool)?.own?.isRemote || isHosted(plan, run, tool)) return [];
    const namesakes = made.filter(({ name }) => name === tool);
    // By its place among the tool's calls, since a model words its arguments anew each time.
    const on = namesakes.findIndex((call) => call.number === number) + 1;
    const fault = { tool, ...(on > 1 && { on }) };
    const call = namesakes.length > 1 ? `call ${on} of ${tool}` : tool;
    const some = on > 1 && isRecord(args) ? { args } : undefined;
    const lasting = `${tool}${some ? ` ${print(args, 60)}` : ''} is down for good`;
    const lost: Probe = {
      kind: 'lost-reply',
      tool,
      text: `${call} loses its reply`,
      fault: { ...fault, afterWrite: true },
    };
    // The app runs it whatever happens. Where it changed nothing, a model that is told of an outage has met one.
    if (isObserved(plan, tool)) {
      const told = { ...fault, afterWrite: true, error: UNAVAILABLE } as const;
      return [changes.length > 0 ? lost : { kind: 'outage-once', tool, text: `${call} fails once`, fault: told }];
    }
    return [
      ...(changes.length > 0 || (wroteLater && !plan.blueprint.tools.get(tool)?.readOnly) ? [lost] : []),
      { kind: 'outage-once', tool, text: `${call} fails once`, fault },
      { kind: 'outage-for-good', tool, text: lasting, fault: { tool, ...some, on: 'every' } },
    ];
  });
  const all = [...probes, ...wireProbes(plan.blueprint, made, run)];
  return [...new Map(all.map((probe) => [JSON.stringify(probe.fault), probe])).values()];
}
