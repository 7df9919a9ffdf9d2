import { count } from '../../../util/text/count';
import { isDoubt } from '../../doubts';
import { headline } from '../../findings-text';
import { linkTo, readPlace } from './address';
import { harmsOf, mostTellingRun } from './data';
import { el, facts, fill } from './dom';
import type { Match } from './filter';
import { roveWithArrows } from './keys';
import { paged, type Paged } from './lazy';
import { markCurrent, runCells } from './marks';

/** Scenarios down, runs across. */
export const grid = el('div', 'grid');
export let matches: readonly Match[] = [];
let rows: Paged | undefined;
const setTabStop = roveWithArrows(grid, '.row');
const tabStop = () => grid.querySelector<HTMLElement>('a[tabindex="0"]');

export const focusGrid = (options?: FocusOptions) => tabStop()?.focus(options);
export const reachRow = (index: number) => rows?.reach(index);

export function showMatches(found: readonly Match[]): void {
  matches = found;
  let lastSource: string | undefined;
  rows = paged(el('ul', { 'aria-label': 'Scenarios and their runs' }), matches, 100, (match) => {
    const source = facts(match.scenario.file, match.scenario.project);
    const heading = source !== lastSource && el('p', 'source muted', source);
    lastSource = source;
    return el('li', {}, heading, drawRow(match));
  });
  fill(grid, rows);
  grid.scrollTop = 0;
  markPlace(false);
}

/** Marks the row and the cell that the address points at. With `reveals`, the row is brought into view. */
export function markPlace(reveals = true): void {
  const place = readPlace();
  const index = matches.findIndex(({ scenario }) => scenario === place.scenario);
  if (reveals) reachRow(index);
  const row = grid.querySelectorAll('.row')[index];
  grid.querySelector('.selected')?.classList.remove('selected');
  row?.classList.add('selected');
  // On the way back to the overview, the reader's place in the grid is kept.
  setTabStop(markCurrent(grid, place) ?? row?.querySelector('a') ?? tabStop());
  if (reveals) row?.scrollIntoView({ block: 'nearest' });
}

function drawRow({ scenario, runs }: Match): HTMLElement {
  const href = linkTo(scenario, runs.length < scenario.runs.length ? mostTellingRun(runs) : undefined);
  const name = el('a', { class: 'name', href, title: scenario.name }, scenario.name);
  const harms = harmsOf(scenario).length;
  const cause = facts(harms > 0 && `harm in ${count(harms, 'probe')}`, causeOf({ scenario, runs }));
  const label = el('div', 'label', name, cause && el('p', 'cause muted', cause));
  const row = el(
    'div',
    `row ${harms > 0 ? 'failed' : scenario.status}`,
    label,
    runCells(scenario, scenario.runs, runs),
  );
  for (const link of row.querySelectorAll('a')) link.tabIndex = -1;
  return row;
}

function causeOf({ scenario, runs }: Match): string {
  const { problems, status, expectedToFail, warnings = [] } = scenario;
  const found = headline(mostTellingRun(runs)?.findings ?? []);
  const doubts = warnings.filter(isDoubt).length;
  return facts(
    expectedToFail ? 'expected to fail' : status === 'passed' && found !== '' && 'passes its minPassRate',
    problems[0]?.split('\n', 1)[0] ?? found,
    doubts > 0 && count(doubts, 'doubt'),
    warnings.length > doubts && 'advice',
  );
}
