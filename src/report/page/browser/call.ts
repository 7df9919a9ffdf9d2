import type { Change } from '../../../core/diff/change';
import { changeLabel } from '../../../core/diff/format-change';
import { lineDiff } from '../../../core/diff/line-diff';
import type { Finding } from '../../../core/expectations/finding';
import type { Json } from '../../../util/json/json';
import { print, printBoth } from '../../../util/json/print';
import type { CallRecord } from '../../../run/record/record';
import { unknownIn } from '../../trace';
import { el, type Child } from './dom';
import { nameOfKind } from './filter';
import { clipped, disclosure, paged } from './lazy';
import { badge } from './marks';

const FAULTS = { 'before-write': 'fault before the write', 'after-write': 'fault after the write' };
const MAX_FINDINGS_SHOWN = 3;
const VALUE_WIDTH = 140;

export function drawCall(call: CallRecord, allFindings: readonly Finding[]): HTMLElement {
  const { number, name, args, status, fault, error, result, changes } = call;
  const unknown = unknownIn(call);
  const findings = allFindings.filter(({ calls }) => calls.includes(number));
  const guilty = findings.length > 0;
  const summary = [
    el('span', 'number muted', String(number)),
    el('code', 'tool', name),
    guilty && badge('failed', '✗ guilty'),
    unknown && badge('errored', unknown),
    fault
      ? badge('errored', FAULTS[fault])
      : status !== 'ok' && badge('errored', unknown ? `probably ${status}` : status),
    el('code', 'args muted', print(args, 200)),
  ];
  const body = () => el('div', 'beside', value('Arguments', args), value('Result', result));
  const unlisted = findings.length - MAX_FINDINGS_SHOWN;
  return el(
    'li',
    { class: guilty ? 'call guilty' : 'call', 'data-call': number },
    disclosure(summary, body),
    findings
      .slice(0, MAX_FINDINGS_SHOWN)
      .map(({ kind, text }) => el('pre', 'remark failed', el('b', {}, `${nameOfKind(kind)}: `), text)),
    unlisted > 0 && el('pre', 'remark failed', `and ${unlisted} more`),
    drawError(error),
    changes.length > 0 && drawChanges(changes),
  );
}

export const drawError = (error?: string) => error !== undefined && el('pre', 'remark errored', clipped(error, 600));

export function value(label: string, json: Json | undefined): Child {
  if (json === undefined) return undefined;
  const text = typeof json === 'string' ? json : JSON.stringify(json, null, 2);
  return el('div', {}, el('h5', {}, label), el('pre', {}, clipped(text, 1500)));
}

export function drawChanges(changes: readonly Change[]): HTMLElement {
  return paged(el('ul', 'changes'), changes, 12, (change) => el('li', change.kind, drawChange(change)));
}

/** The lines of a diff, each after a line break. */
export function drawLines(lines: readonly string[]): Child {
  return lines.map((text) => el(text.startsWith('-') ? 'del' : text.startsWith('+') ? 'ins' : 'span', {}, `\n${text}`));
}

function drawChange(change: Change): Child {
  const { before, after } = change;
  const label = el('b', {}, changeLabel(change));
  const lines = lineDiff(before === undefined ? '' : before, after === undefined ? '' : after);
  if (lines.length > 0) return [label, drawLines(lines)];
  const [was, is] = printBoth(before, after, VALUE_WIDTH);
  const values = [before !== undefined && el('del', {}, was), after !== undefined && el('ins', {}, is)];
  const line = [label, '  ', values[0], values.every(Boolean) && ' → ', values[1]];
  if ([before, after].every((side) => !print(side, VALUE_WIDTH).endsWith('…'))) return line;
  return disclosure(line, () => el('div', 'beside', value('Before', before), value('After', after)));
}
