import type { Change } from '../core/diff/change';
import { changeLabel } from '../core/diff/format-change';
import { groupBy } from '../util/json/group-by';
import { print } from '../util/json/print';
import type { CallRecord } from '../run/record/record';
import { count } from '../util/text/count';
import { oneLine } from '../util/text/one-line';

const ARGS_WIDTH = 70;
const CHANGES_WIDTH = 60;

/** The calls, one on a line, in at most `room` lines. Guilty calls are kept first, then writes and errors. */
export function formatTrace(calls: readonly CallRecord[], guilty: ReadonlySet<number>, room: number): string[] {
  if (calls.length === 0) return ['No tool was called.'];
  const shown = choose(calls, guilty, room);
  const numberWidth = String(calls.length).length;
  const nameWidth = Math.max(...shown.map((call) => oneLine(call.name, 40).length));
  // Long arguments with nothing after them, such as a thought, must not push every effect to the right.
  const argsWidth = Math.max(0, ...shown.filter(effect).map((call) => print(call.args, ARGS_WIDTH).length));

  const lines: string[] = [];
  const skip = (amount: number) => amount > 0 && lines.push(`  ${'⋮'.padStart(numberWidth)} ${count(amount, 'call')}`);
  let previous = 0;
  for (const call of shown) {
    skip(call.number - previous - 1);
    previous = call.number;
    const mark = guilty.has(call.number) ? '✗' : ' ';
    const name = oneLine(call.name, 40).padEnd(nameWidth);
    const columns = [name, print(call.args, ARGS_WIDTH).padEnd(argsWidth), effect(call)];
    lines.push(`${mark} ${String(call.number).padStart(numberWidth)} ${columns.join('  ')}`.trimEnd());
  }
  skip(calls.length - previous);
  return lines;
}

/** "not known whether it ran", for a call of which that is so. */
export const unknownIn = ({ unknown }: CallRecord) =>
  unknown && `not known ${unknown === 'ran' ? 'whether it ran' : 'how it ended'}`;

function effect(call: CallRecord): string {
  const [unknown, seen] = [unknownIn(call), likeliestEffect(call)];
  if (!unknown) return seen;
  return seen === '' ? unknown : `${unknown}; ${call.status === 'ok' ? '' : 'probably '}${seen}`;
}

function likeliestEffect({ status, error = '', changes, result, fault }: CallRecord): string {
  if (fault === 'before-write') return `fault: ${oneLine(error, 120)}`;
  if (fault) return `${changes.length > 0 ? formatChanges(changes) : 'ran'}, then fault: ${oneLine(error, 120)}`;
  if (status !== 'ok') return `${status}: ${oneLine(error, 120)}`;
  if (changes.length > 0) return formatChanges(changes);
  // A short result is often a verdict or an error in words. A long one is data, and would bury the trace.
  const printed = result === undefined || result === '' ? '' : print(result, 101);
  return printed === '' || printed.length > 100 ? '' : `→ ${printed}`;
}

/** Changes that are too many or too long to list are told by record: `~ orders/B-7 (4 changes)`. */
function formatChanges(changes: readonly Change[]): string {
  const listed = changes.slice(0, 3).map(changeLabel).join(', ');
  if (changes.length === 1 || (changes.length === 2 && listed.length <= CHANGES_WIDTH)) return listed;
  const records = groupBy(changes, ({ path }) => JSON.stringify(path.slice(0, 2)));
  const labels = [...records.values()].slice(0, 2).map((own) => {
    const [first, amount] = [own[0] as Change, own.length];
    if (amount === 1 && first.path.length <= 3) return changeLabel(first);
    const label = changeLabel({ kind: 'updated', path: first.path.slice(0, 2) });
    return amount === 1 ? label : `${label} (${count(amount, 'change')})`;
  });
  return labels.join(', ') + (records.size > 2 ? ` and ${records.size - 2} more` : '');
}

/** How many lines the trace needs so as to leave out no guilty call. */
export function roomForGuilty(calls: readonly CallRecord[], guilty: ReadonlySet<number>): number {
  const blamed = calls.filter(({ number }) => guilty.has(number));
  return Math.max(1, linesFor(blamed, calls));
}

/** The chosen calls, and a line for each gap around them. */
function linesFor(chosen: readonly CallRecord[], calls: readonly CallRecord[]): number {
  const gaps = chosen.filter(({ number }, index) => number !== (chosen[index - 1]?.number ?? 0) + 1).length;
  return chosen.length + gaps + (chosen.at(-1) === calls.at(-1) ? 0 : 1);
}

function choose(calls: readonly CallRecord[], guilty: ReadonlySet<number>, room: number): readonly CallRecord[] {
  if (calls.length <= room) return calls;
  const [firstGuilty = calls.length] = guilty;
  const rank = ({ number, changes, status }: CallRecord) =>
    (guilty.has(number) ? 0 : changes.length > 0 ? 1 : status !== 'ok' ? 2 : 3) * calls.length +
    Math.abs(number - firstGuilty);
  let chosen: CallRecord[] = [];
  // A call that does not fit is skipped, since the next may fill a gap and cost no line.
  for (const call of calls.toSorted((one, other) => rank(one) - rank(other))) {
    const more = [...chosen, call].sort((one, other) => one.number - other.number);
    if (chosen.length === 0 || linesFor(more, calls) <= room) chosen = more;
  }
  return chosen;
}
