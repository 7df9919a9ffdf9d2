import type { Change } from '../../../core/diff/change';
import type { RunRecord, ScenarioRecord } from '../../../run/record/record';
import { summarize } from '../../results/summarize';
import { count } from '../../../util/text/count';
import { labelOf } from '../../doubts';
import { formatRunRate } from '../../figures';
import { groupByEndState } from '../../results/outcomes';
import { drawChanges } from './call';
import { harmsOf } from './data';
import { el, facts, type Child } from './dom';
import { roveWithArrows } from './keys';
import { clipped, disclosure, paged } from './lazy';
import { badge, markCurrent, notice, runCell, runCells } from './marks';

const MAX_NUMBERED = 8;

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
    harms.map(({ text }) => notice('failed', `Explored: it does harm when ${text}.`)),
    problems.map((text) => notice('failed', text)),
    scenario.warnings?.map((text) => notice('errored', `${labelOf(text)}: ${text}`)),
    drawPicker(scenario, current),
    drawEndStates(scenario),
  );
}

function drawPicker(scenario: ScenarioRecord, current: RunRecord | undefined): HTMLElement {
  const draw = (run: RunRecord) => Object.assign(runCell(scenario, run), { tabIndex: -1 });
  const cells = paged(el('div', 'cells'), scenario.runs, 1000, draw);
  if (current) cells.reach(scenario.runs.indexOf(current));
  const picker = el('nav', { class: 'picker', 'aria-label': 'Runs' }, cells);
  roveWithArrows(picker, '.cells')(markCurrent(picker, { scenario, run: current }));
  return picker;
}

const keyOf = ({ kind, path, after }: Change) => JSON.stringify([kind, path, after]);
const changesOf = (group: readonly RunRecord[]) => group[0]?.changes ?? [];

function drawEndStates(scenario: ScenarioRecord): Child {
  const groups = groupByEndState(scenario.runs);
  if (groups.flat().length < 2) return undefined;
  const summary = groups.length === 1 ? 'All judged runs left one end state' : `${groups.length} distinct end states`;
  return disclosure(summary, () => {
    // What every group did cannot tell one from another, and is only counted.
    const keys = groups.map((group) => new Set(changesOf(group).map(keyOf)));
    const isCommon = (key: string) => groups.length > 1 && keys.every((own) => own.has(key));
    const draw = (runs: RunRecord[]) => {
      const own = changesOf(runs).filter((change) => !isCommon(keyOf(change)));
      const common = changesOf(runs).length - own.length;
      const rest = `${own.length > 0 ? 'and' : 'only'} the ${count(common, 'change')} that all have`;
      const numbered = runs.length <= MAX_NUMBERED && runs.map((run) => runCell(scenario, run));
      const changes = el(
        'div',
        {},
        drawChanges(own),
        el('p', 'muted', common > 0 ? rest : own.length === 0 && 'nothing changed'),
      );
      return el('li', {}, numbered ? el('span', 'cells', numbered) : runCells(scenario, runs), changes);
    };
    return paged(el('ul', 'card list end-states'), groups, 10, draw);
  });
}
