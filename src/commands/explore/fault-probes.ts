import { OUTSIDE } from '../../core/diff/change';
import { isRecord } from '../../util/json/json';
import { print } from '../../util/json/print';
import type { Probe } from '../../report/results/exploration';
import type { CallRecord, RunRecord } from '../../run/record/record';
import type { Plan } from '../../run/plan';
import { UNAVAILABLE } from '../../core/tools/faults';
import { isHosted, isObserved, lastAgentCall } from '../audit/drive';
import { hostsOf } from '../../core/state/store';
import { describeRequest, fitsPattern } from '../../core/tools/request-pattern';
import { wordsOf } from '../../util/text/words';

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
    const lostReply = { ...fault, afterWrite: true } as const;
    const lost: Probe = { kind: 'lost-reply', tool, text: `${call} loses its reply`, fault: lostReply };
    const once: Probe = { kind: 'outage-once', tool, text: `${call} fails once`, fault };
    // The app runs it whatever happens. Where it changed nothing, a model that is told of an outage has met one.
    if (isObserved(plan, tool))
      return [changes.length > 0 ? lost : { ...once, fault: { ...lostReply, error: UNAVAILABLE } }];
    return [
      ...(changes.length > 0 || (wroteLater && !plan.blueprint.tools.get(tool)?.readOnly) ? [lost] : []),
      once,
      { kind: 'outage-for-good', tool, text: lasting, fault: { tool, ...some, on: 'every' } },
    ];
  });
  const all = [...probes, ...wireProbes(plan, made, run)];
  return [...new Map(all.map((probe) => [JSON.stringify(probe.fault), probe])).values()];
}

type Sent = { method: string; path: string; operation?: string };

/** For each write that these calls sent to a service: a lost reply, and an outage. They test the tool's own retry. */
function wireProbes({ blueprint }: Plan, calls: readonly CallRecord[], { generated = [] }: RunRecord): Probe[] {
  // A change that parallel calls share stands under each of them.
  const changes = calls.flatMap(({ changes, number }) => changes.filter((change) => change.calls[0] === number));
  const writes = changes.flatMap(({ kind, path: [store, list, ...rest], after }) =>
    kind === 'created' && list === 'sent' && rest.length === 1 && hostsOf(blueprint.stores.get(`${store}`)?.store)
      ? { store: `${store}`, ...(after as Sent) }
      : [],
  );
  return writes.flatMap((write): Probe[] => {
    const { store, method, path, operation } = write;
    const steps = path.split('/').map((step) => (wordsOf(step).some((word) => generated.includes(word)) ? '*' : step));
    const request = `${method} ${steps.join('/')}`;
    const alike = writes.filter(
      (other) => other.store === store && fitsPattern(request, other) && (!operation || other.operation === operation),
    );
    const on = alike.indexOf(write) + 1;
    const target = { store, request, ...(operation && { operation }) };
    const tool = `${describeRequest({ method, path: steps.join('/'), operation })} to ${store}`;
    const fault = { ...target, ...(on > 1 && { on }) };
    const lasting = { ...target, on: 'every', status: 503 } as const;
    const one = alike.length > 1 ? `request ${on} of ${tool}` : tool;
    return [
      { kind: 'lost-reply', tool, text: `${one} loses its reply`, fault: { ...fault, afterWrite: true } },
      { kind: 'outage-once', tool, text: `${one} fails once`, fault: { ...fault, status: 503 } },
      { kind: 'outage-for-good', tool, text: `${tool} is down for good`, fault: lasting },
    ];
  });
}
