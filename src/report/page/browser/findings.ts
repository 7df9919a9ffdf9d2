import { OUTSIDE } from '../../../diff/change';
import type { Finding } from '../../../expectations/finding';
import { print } from '../../../json/print';
import { firstDivergence } from '../../../results/outcomes';
import type { CallRecord, RunRecord, ScenarioRecord } from '../../../results/record';
import { byImportance } from '../../findings-text';
import { beside } from './beside';
import { button, el, section, type Child } from './dom';
import { nameOfKind } from './filter-bar';
import { clipped, paged } from './lazy';
import type { Places } from './places';

export type GoToCall = (number: number) => void;

const MAX_BLAMED_SHOWN = 6;

export function drawFindings(run: RunRecord, goToCall: GoToCall): Child {
  const draw = (finding: Finding) => drawFinding(finding, run, goToCall);
  return run.findings.length > 0 && paged(el('ul', 'findings'), byImportance(run.findings), 5, draw).element;
}

function drawFinding(finding: Finding, run: RunRecord, goToCall: GoToCall): HTMLElement {
  const { kind, text, details = [], calls, expected, actual } = finding;
  const blamed = calls.slice(0, MAX_BLAMED_SHOWN).map((number) => {
    if (number === OUTSIDE) return el('span', {}, 'outside any tool call');
    const name = run.calls[number - 1]?.name ?? '';
    return button('blame', () => goToCall(number), `✗ call ${number} `, el('code', {}, name));
  });
  const unlisted = calls.length - blamed.length;
  return el(
    'li',
    `card finding ${kind === 'provider' ? 'errored' : 'failed'}`,
    el('div', 'finding-head', el('h4', {}, nameOfKind(kind)), blamed, unlisted > 0 && `and ${unlisted} more`),
    el('pre', 'what', text),
    details.length > 0 && el('pre', 'details', clipped(details.join('\n'), 1200)),
    expected !== undefined && actual !== undefined && beside(['Expected', expected], ['Actual', actual]),
  );
}

const describeCall = (call: CallRecord | undefined) =>
  call ? `${call.name} ${print(call.args, 1000)}` : 'no further call';

export function drawParting(places: Places, scenario: ScenarioRecord, run: RunRecord, goToCall: GoToCall): Child {
  const divergence = run.outcome === 'failed' && firstDivergence(run, scenario.runs);
  if (!divergence) return undefined;
  const passing = scenario.runs.find(({ number }) => number === divergence.passingRun);
  const own = run.calls[divergence.call - 1];
  const call = `call ${divergence.call}`;
  return section(
    'Where it parts from a passing run',
    el(
      'div',
      'card',
      el(
        'p',
        {},
        'It first differs from ',
        el('a', { href: places.linkTo(scenario, passing) }, `run ${divergence.passingRun}`),
        ' at ',
        own ? button('link', () => goToCall(own.number), call) : call,
        '.',
      ),
      beside(
        [`Run ${divergence.passingRun}, which passed`, describeCall(passing?.calls[divergence.call - 1])],
        ['This run', describeCall(own)],
      ),
    ),
  );
}
