import { OUTSIDE } from '../../../core/diff/change';
import type { Finding } from '../../../core/expectations/finding';
import { print } from '../../../util/json/print';
import { firstDivergence } from '../../results/outcomes';
import type { CallRecord, RunRecord, ScenarioRecord } from '../../../run/record/record';
import { byImportance } from '../../findings-text';
import { unknownIn } from '../../trace';
import { beside } from './beside';
import { drawLines } from './call';
import { button, el, section, type Child } from './dom';
import { nameOfKind } from './filter';
import { clipped, paged } from './lazy';
import { linkTo } from './places';

export type GoToCall = (number: number) => void;

const MAX_BLAMED_SHOWN = 6;

export function drawFindings(run: RunRecord, goToCall: GoToCall): Child {
  const draw = (finding: Finding) => drawFinding(finding, run, goToCall);
  return run.findings.length > 0 && paged(el('ul'), byImportance(run.findings), 5, draw).element;
}

function drawFinding(finding: Finding, run: RunRecord, goToCall: GoToCall): HTMLElement {
  const { kind, text, details = [], calls, expected, actual } = finding;
  const blamed = calls.slice(0, MAX_BLAMED_SHOWN).map((number) => {
    if (number === OUTSIDE) return el('span', {}, 'outside any tool call');
    const name = run.calls[number - 1]?.name ?? '';
    return button('blame', () => goToCall(number), `✗ call ${number} `, el('code', {}, name));
  });
  const isLineDiff = details.some((line) => /^[-+] +\d+ │/.test(line));
  const unlisted = calls.length - blamed.length;
  return el(
    'li',
    `card finding ${kind === 'provider' ? 'errored' : 'failed'}`,
    el('div', 'flex', el('h4', {}, nameOfKind(kind)), blamed, unlisted > 0 && `and ${unlisted} more`),
    el('pre', 'what', text),
    details.length > 0 && el('pre', 'details', isLineDiff ? drawLines(details) : clipped(details.join('\n'), 1200)),
    !isLineDiff && expected !== undefined && actual !== undefined && beside(['Expected', expected], ['Actual', actual]),
  );
}

function describeCall(call: CallRecord | undefined): string {
  if (!call) return 'no such call';
  const remark = call.unknown ? `\nIt is ${unknownIn(call)}.` : call.status === 'ok' ? '' : '\nThis call failed.';
  return `${call.name} ${print(call.args, 1000)}${remark}`;
}

export function drawParting(scenario: ScenarioRecord, run: RunRecord, goToCall: GoToCall): Child {
  const divergence = run.outcome === 'failed' && firstDivergence(run, scenario.runs);
  if (!divergence) return undefined;
  const { passingRun, own, other } = divergence;
  const link = el('a', { href: linkTo(scenario, { number: passingRun }) }, `run ${passingRun}`);
  const isUnchanged = scenario.runs.some(({ number, changes }) => number === passingRun && changes.length === 0);
  const sentence = own
    ? ['It differs from ', link, ' at ', button('link', () => goToCall(own.number), `call ${own.number}`), '.']
    : ['It lacks a call that ', link, ' made.'];
  return section(
    'Where it parts from a passing run',
    el(
      'div',
      'card',
      el('p', {}, sentence, isUnchanged && ' That run changed nothing.'),
      beside([`Run ${passingRun}, which passed`, describeCall(other)], ['This run', describeCall(own)]),
    ),
  );
}
