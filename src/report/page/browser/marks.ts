import type { Outcome, RunRecord, ScenarioRecord } from '../../../run/record/record';
import { tally } from '../../../run/record/verdict';
import { grouped } from '../../../util/text/count';
import { headline } from '../../findings-text';
import { MARKS, MAX_MARKS } from '../../scenario-text';
import { linkTo, withFilter, type Place } from './address';
import { el } from './dom';
import { clipped } from './lazy';

export const OUTCOMES: readonly Outcome[] = ['passed', 'failed', 'errored'];

export const badge = (outcome: Outcome, text: string = outcome) => el('span', `badge ${outcome}`, text);

export const notice = (outcome: Outcome, text: string, length = 1500) =>
  el('p', `notice ${outcome}`, clipped(text, length));

/** "Run 3 failed: 1 violation" */
export function describeRun({ number, outcome, findings }: RunRecord): string {
  const found = headline(findings);
  return `Run ${number} ${outcome}${found === '' || found === outcome ? '' : `: ${found}`}`;
}

/** A link to a run. Its sign says what its colour says. */
export function runCell(
  scenario: ScenarioRecord,
  run: RunRecord,
  text = `${MARKS[run.outcome]} ${run.number}`,
  label = describeRun(run),
) {
  return el(
    'a',
    { class: `cell ${run.outcome}`, href: linkTo(scenario, run), title: label, 'aria-label': label },
    text,
  );
}

/**
 * A cell for each run, faded unless it is `wanted`. Where there are too many, the wanted runs are counted by outcome,
 * and each count leads to its first run.
 */
export function runCells(
  scenario: ScenarioRecord,
  runs: readonly RunRecord[] = scenario.runs,
  wanted = runs,
): HTMLElement {
  if (runs.length > MAX_MARKS && wanted.length < runs.length) return runCells(scenario, wanted);
  const draw = (run: RunRecord) => {
    const cell = runCell(scenario, run, MARKS[run.outcome]);
    cell.classList.toggle('faded', !wanted.includes(run));
    return cell;
  };
  const drawCount = (outcome: Outcome) => {
    const [first, amount] = [runs.find((run) => run.outcome === outcome), grouped(tally(runs)[outcome])];
    return first && runCell(scenario, first, `${amount} ${MARKS[outcome]}`, `${amount} ${outcome}`);
  };
  return el('span', 'cells', runs.length > MAX_MARKS ? OUTCOMES.map(drawCount) : runs.map(draw));
}

/** Marks the cell that leads to this place, and returns it. */
export function markCurrent(within: Element, { scenario, run }: Place): Element | null {
  const link = scenario && linkTo(scenario, run);
  for (const cell of within.querySelectorAll<HTMLAnchorElement>('.cell'))
    cell.ariaCurrent = withFilter(cell.hash, {}) === link ? 'true' : null;
  return within.querySelector('[aria-current]');
}
