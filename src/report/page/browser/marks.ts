import type { Outcome, RunRecord, ScenarioRecord } from '../../../run/record/record';
import { tally } from '../../../run/record/verdict';
import { grouped } from '../../../util/text/count';
import { headline } from '../../findings-text';
import { MARKS, MAX_MARKS } from '../../scenario-text';
import { withFilter } from './address';
import { el, type Child } from './dom';
import { linkTo } from './places';

export const OUTCOMES: readonly Outcome[] = ['passed', 'failed', 'errored'];

export function badge(outcome: Outcome, text: string = outcome): HTMLElement {
  return el('span', `badge ${outcome}`, text);
}

/** "Run 3 failed: 1 violation" */
export function describeRun({ number, outcome, findings }: RunRecord): string {
  const found = headline(findings);
  return `Run ${number} ${outcome}${found === '' || found === outcome ? '' : `: ${found}`}`;
}

/** A link to a run. Its sign says what its colour says. */
export function runCell(scenario: ScenarioRecord, run: RunRecord, numbered = false): HTMLElement {
  const label = describeRun(run);
  return el(
    'a',
    { class: `cell ${run.outcome}`, href: linkTo(scenario, run), title: label, 'aria-label': label },
    MARKS[run.outcome],
    numbered && ` ${run.number}`,
  );
}

/** A cell for each run, or where there are too many, a count of each outcome that leads to its first run. */
export function runCells(scenario: ScenarioRecord, runs: readonly RunRecord[] = scenario.runs): Child {
  if (runs.length <= MAX_MARKS) return runs.map((run) => runCell(scenario, run));
  const counts = tally(runs);
  return OUTCOMES.map((outcome) => {
    const first = runs.find((run) => run.outcome === outcome);
    const amount = grouped(counts[outcome]);
    const attributes = { class: `cell ${outcome}`, href: linkTo(scenario, first) };
    return first && el('a', { ...attributes, 'aria-label': `${amount} ${outcome}` }, `${amount} ${MARKS[outcome]}`);
  });
}

export function markCurrent(within: Element, link: string | undefined): void {
  for (const cell of within.querySelectorAll('a.cell')) {
    if (withFilter(cell.getAttribute('href') ?? '', {}) === link) cell.setAttribute('aria-current', 'true');
    else cell.removeAttribute('aria-current');
  }
}
