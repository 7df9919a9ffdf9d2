import type { RunRecord, ScenarioRecord } from '../../../run/record/record';
import { summarize } from '../../results/summarize';
import { count } from '../../../util/text/count';
import { formatRunRate } from '../../figures';
import { el, facts } from './dom';
import { drawEndStates } from './end-states';
import { roveWithArrows } from './keys';
import { clipped, paged } from './lazy';
import { badge, markCurrent, runCell } from './marks';
import type { Places } from './places';

/** What all runs of a scenario share, and the way from one to another. */
export function drawScenario(places: Places, scenario: ScenarioRecord, current: RunRecord | undefined): HTMLElement {
  const { name, status, file, line, project, request, runs, plannedRuns, minPassRate, problems } = scenario;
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
    el(
      'div',
      'title',
      el('h2', { tabindex: -1 }, name),
      places.harmsOf(scenario).length > 0 && badge('failed', 'harm'),
      badge(status),
    ),
    el('p', 'muted', terms),
    request !== undefined && el('blockquote', 'prose', clipped(request, 300)),
    places.harmsOf(scenario).map(({ text }) => el('p', 'notice failed', `Explored: it does harm when ${text}.`)),
    problems.map((text) => el('p', 'notice failed', clipped(text, 1500))),
    scenario.warnings?.map((text) => el('p', 'notice errored', clipped(text, 1500))),
    drawPicker(places, scenario, current),
    drawEndStates(places, scenario),
  );
}

function drawPicker(places: Places, scenario: ScenarioRecord, current: RunRecord | undefined): HTMLElement {
  const cells = paged(el('div', 'cells'), scenario.runs, 1000, (run) =>
    Object.assign(runCell(places, scenario, run, true), { tabIndex: -1 }),
  );
  if (current) cells.reach(scenario.runs.indexOf(current));
  const picker = el('nav', { class: 'picker', 'aria-label': 'Runs' }, cells.element);
  markCurrent(picker, places.linkTo(scenario, current));
  roveWithArrows(picker, '.cells')(picker.querySelector('[aria-current]') ?? picker.querySelector('a'));
  return picker;
}
