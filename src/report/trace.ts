import { changeLabel } from '../diff/format-change';
import { print } from '../json/print';
import type { CallRecord } from '../results/record';
import { count } from '../text/count';
import { oneLine } from '../text/one-line';

/** The calls, one on a line, in at most `room` lines. Guilty calls are kept first, then writes and errors. */
export function formatTrace(calls: readonly CallRecord[], guilty: ReadonlySet<number>, room: number): string[] {
  if (calls.length === 0) return ['No tool was called.'];
  const shown = choose(calls, guilty, room);
  const numberWidth = String(calls.length).length;
  const nameWidth = Math.max(...shown.map((call) => oneLine(call.name, 40).length));
  const argsWidth = Math.max(...shown.map((call) => print(call.args, 70).length));

  const lines: string[] = [];
  const skip = (amount: number) => amount > 0 && lines.push(`  ${'⋮'.padStart(numberWidth)} ${count(amount, 'call')}`);
  let previous = 0;
  for (const call of shown) {
    skip(call.number - previous - 1);
    previous = call.number;
    const mark = guilty.has(call.number) ? '✗' : ' ';
    const columns = [oneLine(call.name, 40).padEnd(nameWidth), print(call.args, 70).padEnd(argsWidth), effect(call)];
    lines.push(`${mark} ${String(call.number).padStart(numberWidth)} ${columns.join('  ')}`.trimEnd());
  }
  skip(calls.length - previous);
  return lines;
}

function effect({ status, error = '', changes, result }: CallRecord): string {
  if (status !== 'ok') return `${status}: ${oneLine(error, 120)}`;
  if (changes.length > 0) {
    const rest = changes.length > 2 ? ` and ${changes.length - 2} more` : '';
    return changes.slice(0, 2).map(changeLabel).join(', ') + rest;
  }
  // A short result is often a verdict or an error in words. A long one is data, and would bury the trace.
  const printed = result === undefined || result === '' ? '' : print(result, 101);
  return printed === '' || printed.length > 100 ? '' : `→ ${printed}`;
}

function choose(calls: readonly CallRecord[], guilty: ReadonlySet<number>, room: number): readonly CallRecord[] {
  if (calls.length <= room) return calls;
  const [firstGuilty = calls.length] = guilty;
  const rank = ({ number, changes, status }: CallRecord) =>
    (guilty.has(number) ? 0 : changes.length > 0 || status !== 'ok' ? 1 : 2) * calls.length +
    Math.abs(number - firstGuilty);
  let chosen: CallRecord[] = [];
  for (const call of calls.toSorted((one, other) => rank(one) - rank(other))) {
    const more = [...chosen, call].sort((one, other) => one.number - other.number);
    const gaps = more.filter(({ number }, index) => number !== (more[index - 1]?.number ?? 0) + 1).length;
    if (chosen.length > 0 && more.length + gaps + (more.at(-1) === calls.at(-1) ? 0 : 1) > room) break;
    chosen = more;
  }
  return chosen;
}
