import type { RunRecord, ScenarioRecord } from '../../../run/record/record';
import { summarize } from '../../results/summarize';
import { count } from '../../../util/text/count';
import { labelOf } from '../../doubts';
import { formatRunRate } from '../../figures';
import { el, facts } from './dom';
import { drawEndStates } from './end-states';
import { roveWithArrows } from './keys';
import { clipped, paged } from './lazy';
import { badge, markCurrent, runCell } from './marks';
import { harmsOf, linkTo } from './places';

/** What all runs of a scenario share, and the way from one to another. */
export function drawScenario(scenario: ScenarioRecord, current: RunRecord | undefined): HTMLElement {
  const { name, status, file, line, project, request, runs, plannedRuns, minPassRate, problems } = scenario;
  const harms = harmsOf(scenario);
  const terms = facts(
    line === undefined ? file : `${file}:${line}`,
    project,
    formatRunRate(summarize([scenario])),
    runs.length < plannedRuns && `${count(plannedRuns, 'run')} planned`,
    minPassRate < 1 && `minPassRate ${minPassRate}`,
    scenario.expectedToFail && 'expected to fail',
  );
  return el(
    'div',
    'scenario',
    el('a', { class: 'back', href: '#' }, '← Overview'),
    el('div', 'flex', el('h2', { tabindex: -1 }, name), harms.length > 0 && badge('failed', 'harm'), badge(status)),
    el('p', 'muted', terms),
    request !== undefined && el('blockquote', 'prose', clipped(request, 300)),
    harms.map(({ text }) => el('p', 'notice failed', `Explored: it does harm when ${text}.`)),
    problems.map((text) => el('p', 'notice failed', clipped(text, 1500))),
    scenario.warnings?.map((text) => el('p', 'notice errored', clipped(`${labelOf(text)}: ${text}`, 1500))),
    drawPicker(scenario, current),
    drawEndStates(scenario),
  );
}

function drawPicker(scenario: ScenarioRecord, current: RunRecord | undefined): HTMLElement {
  const cells = paged(el('div', 'cells'), scenario.runs, 1000, (run) =>
    Object.assign(runCell(scenario, run, true), { tabIndex: -1 }),
  );
  if (current) cells.reach(scenario.runs.indexOf(current));
  const picker = el('nav', { class: 'picker', 'aria-label': 'Runs' }, cells.element);
  markCurrent(picker, linkTo(scenario, current));
  roveWithArrows(picker, '.cells')(picker.querySelector('[aria-current]') ?? picker.querySelector('a'));
  return picker;
}
