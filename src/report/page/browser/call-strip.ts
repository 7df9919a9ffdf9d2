import type { CallRecord } from '../../../run/record/record';
import { count } from '../../../util/text/count';
import { oneLine } from '../../../util/text/one-line';
import { button, el, facts, type Child } from './dom';
import { goToCall } from './timeline';

const MAX_STRETCHES = 14;

const ROLES = {
  guilty: ['✗ ', 'guilty'],
  unknown: ['? ', 'not known whether it ran, or how it ended'],
  threw: ['! ', 'failed'],
  wrote: ['~ ', 'changed the state'],
  read: ['', ''],
} as const;

interface Stretch {
  first: CallRecord;
  length: number;
  role: keyof typeof ROLES;
}

/** The run's whole path in a line or two, with repeats of a tool as one step. */
export function drawCallStrip(calls: readonly CallRecord[], guilty: readonly number[]): Child {
  const stretches: Stretch[] = [];
  for (const call of calls) {
    const effect = call.status !== 'ok' ? 'threw' : call.changes.length > 0 ? 'wrote' : 'read';
    const role = guilty.includes(call.number) ? 'guilty' : call.unknown ? 'unknown' : effect;
    const last = stretches.at(-1);
    if (last?.first.name === call.name && last.role === role) last.length++;
    else stretches.push({ first: call, length: 1, role });
  }
  // A long path is cut to the part that leads to the guilty call, or else to its end.
  const blamed = stretches.findIndex(({ role }) => role === 'guilty');
  const end = blamed === -1 ? stretches.length : Math.max(MAX_STRETCHES, blamed + 3);
  const start = Math.max(0, end - MAX_STRETCHES);
  const gap = (left: Stretch[]) => {
    const amount = left.reduce((sum, { length }) => sum + length, 0);
    return amount > 0 && el('span', 'muted', `… ${count(amount, 'call')} …`);
  };
  const steps = stretches.slice(start, end).map(({ first, length, role }) => {
    const [sign, meaning] = ROLES[role];
    const attributes = { class: role, title: facts(`Call ${first.number}`, meaning) };
    const label = `${sign}${oneLine(first.name, 40)}${length > 1 ? ` ×${length}` : ''}`;
    return button(attributes, () => goToCall(first.number), label);
  });
  const attributes = { class: 'strip flex', role: 'group', 'aria-label': 'Calls in order' };
  return calls.length > 0 && el('div', attributes, gap(stretches.slice(0, start)), steps, gap(stretches.slice(end)));
}
