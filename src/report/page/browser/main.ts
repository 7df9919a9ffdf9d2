import { formatScore } from '../../figures';
import { carryInLinks, filterInAddress, keepPosition, putInAddress, savedPosition } from './address';
import { results, scenarios } from './data';
import { button, el, fill, visible } from './dom';
import { applyFilter, FILTERS } from './filter';
import { FilterBar } from './filter-bar';
import { Grid } from './grid';
import { drawHeader } from './header';
import { onKeys } from './keys';
import { describeRun } from './marks';
import { Opened } from './opened';
import { drawOverview } from './overview';
import { linkTo, readPlace, type Place } from './places';
import { drawRun, type RunView } from './run-view';
import { drawScenario } from './scenario-view';
import { chosen } from './timeline';

const grid = new Grid(() => {
  filters.set({});
  filters.search.focus();
});
const filters: FilterBar = new FilterBar((filter) => {
  grid.show(applyFilter(filter));
  putInAddress(filter);
});
const main = el('main', { tabindex: 0 });
let place: Place = {};
let runView: RunView | undefined;
let firstView = chosen.view;
const opened = new Opened(main);
carryInLinks(() => filters.filter);

const savePosition = keepPosition(() => ({
  page: scrollY,
  main: main.scrollTop,
  grid: grid.element.scrollTop,
  rows: grid.drawn,
  view: firstView,
  opened: opened.ways,
}));

function showPlace(): void {
  const [saved, linked] = [savedPosition(), filterInAddress()];
  // The page's own links name no filter, and leave those that are set as they are.
  const filter = saved || Object.keys(linked).length > 0 ? linked : filters.filter;
  if (!grid.isDrawn || FILTERS.some((name) => (filter[name] || '') !== (filters.filter[name] || '')))
    filters.set(filter);
  else putInAddress(filter);
  place = readPlace(location.hash);
  const { scenario, run, missing } = place;
  firstView = chosen.view = saved ? saved.view : chosen.view;
  runView = scenario && run && drawRun(scenario, run);
  const alert = missing && el('p', { class: 'notice errored', role: 'alert' }, missing);
  fill(
    main,
    alert,
    scenario ? [drawScenario(scenario, run), run && drawSteps(), runView?.element] : drawOverview(filterBy),
  );
  document.body.classList.toggle('in-scenario', scenario !== undefined);
  const title = scenario ? [scenario.name, ...(run ? [describeRun(run)] : [])] : [formatScore(results.summary)];
  document.title = visible([...title, 'Agent scenarios'].join(' · '));
  opened.restore(saved?.opened);
  grid.select(place);
  main.querySelector('.picker [aria-current]')?.scrollIntoView({ block: 'nearest' });
  main.scrollTop = saved?.main ?? 0;
  if (saved) grid.scrollTo(saved.grid, saved.rows);
  if (saved || scenario) scrollTo(0, saved?.page ?? 0);
  // So that the keys that scroll have something to act on.
  if (scenario) main.querySelector('h2')?.focus({ preventScroll: true });
  savePosition();
}

function filterBy(cause: string): void {
  filters.set({ cause });
  grid.focus();
}

function drawSteps(): HTMLElement | undefined {
  if (!scenarios.some(({ runs }) => runs.some((run) => run !== place.run && run.outcome !== 'passed')))
    return undefined;
  return el(
    'p',
    'steps flex',
    button({ class: 'link', title: 'k' }, () => stepToFailure(-1), '← Previous failure'),
    button({ class: 'link', title: 'j' }, () => stepToFailure(1), 'Next failure →'),
  );
}

/** Among the runs that the filters let through, and round from the last to the first. */
function stepToFailure(direction: 1 | -1): void {
  const allowed = new Set(grid.matches.flatMap(({ runs }) => runs));
  const shown = new Set(grid.matches.map(({ scenario }) => scenario));
  const all = [...new Set([...shown, ...scenarios])].flatMap((scenario) =>
    scenario.runs.map((run) => ({ scenario, run })),
  );
  if (direction === -1) all.reverse();
  const after = all.findIndex(({ run }) => run === place.run) + 1;
  const next = [...all.slice(after), ...all.slice(0, after)].find(
    ({ run }) => run.outcome !== 'passed' && allowed.has(run),
  );
  if (!next) return;
  savePosition();
  location.hash = linkTo(next.scenario, next.run);
  // A key that is held down can come again before the address has been read.
  place = next;
}

/** On a narrow screen a scenario takes the grid's place, and has to be left first. */
function inSidebar(action: () => void): void {
  if (grid.element.offsetParent === null) {
    history.pushState(null, '', '#');
    showPlace();
  }
  action();
}

fill(
  document.body,
  drawHeader(),
  el('nav', { class: 'sidebar', 'aria-label': 'Scenarios' }, filters.element, grid.tally, grid.element),
  main,
);
showPlace();

addEventListener('hashchange', () => {
  showPlace();
  if (!place.scenario) grid.focus({ preventScroll: true });
});
filters.search.addEventListener('keydown', (event) => {
  if (event.isComposing || (event.key !== 'Enter' && event.key !== 'ArrowDown')) return;
  event.preventDefault();
  grid.focus();
});
onKeys({
  '/': () => inSidebar(() => filters.search.focus()),
  Escape: () => inSidebar(() => grid.focus()),
  j: () => stepToFailure(1),
  k: () => stepToFailure(-1),
  g: () => runView?.goToGuiltyCall(),
});
