import { wordsOf } from '../../util/text/words';
import type { Probe } from '../../report/results/exploration';
import type { CallRecord, RunRecord } from '../../run/record/record';
import type { Blueprint } from '../../core/world/blueprint';
import { hostsOf } from '../../core/state/store';
import { fitsPattern } from '../../core/tools/request-pattern';

type Sent = { method: string; path: string };

/** For each write that these calls sent to a service: a lost reply, and an outage. They test the tool's own retry. */
export function wireProbes(
  { stores }: Blueprint,
  calls: readonly CallRecord[],
  { generated = [] }: RunRecord,
): Probe[] {
  // A change that parallel calls share stands under each of them.
  const changes = calls.flatMap(({ changes, number }) => changes.filter((change) => change.calls[0] === number));
  const writes = changes.flatMap(({ kind, path: [store, list, ...rest], after }) =>
    kind === 'created' && list === 'sent' && rest.length === 1 && hostsOf(stores.get(`${store}`)?.store)
      ? { store: `${store}`, ...(after as Sent) }
      : [],
  );
  return writes.flatMap((write): Probe[] => {
    const { store, method, path } = write;
    const steps = path.split('/').map((step) => (wordsOf(step).some((word) => generated.includes(word)) ? '*' : step));
    const request = `${method} ${steps.join('/')}`;
    const alike = writes.filter((other) => other.store === store && fitsPattern(request, other));
    const on = alike.indexOf(write) + 1;
    const [tool, fault] = [`${request} to ${store}`, { store, request, ...(on > 1 && { on }) }];
    const one = alike.length > 1 ? `request ${on} of ${tool}` : tool;
    return [
      { kind: 'lost-reply', tool, text: `${one} loses its reply`, fault: { ...fault, afterWrite: true } },
      { kind: 'outage-once', tool, text: `${one} fails once`, fault: { ...fault, status: 503 } },
      {
        kind: 'outage-for-good',
        tool,
        text: `${tool} is down for good`,
        fault: { store, request, on: 'every', status: 503 },
      },
    ];
  });
}
