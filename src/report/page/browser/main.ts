import { formatScore } from '../../figures';
import { carryFilter, linkTo, readPlace, withFilter } from './address';
import { results, scenarios } from './data';
import { button, el, facts, fill, visible } from './dom';
import { filterBar, search, showFilter } from './filter-bar';
import { focusGrid, grid, markPlace, matches } from './grid';
import { drawHeader } from './header';
import { onKeys } from './keys';
import { describeRun, notice } from './marks';
import { drawOverview } from './overview';
import { main, restorePosition, savePosition } from './position';
import { drawRun, goToGuiltyCall } from './run-view';
import { drawScenario } from './scenario-view';

function drawPlace(): void {
  const { scenario, run, missing } = readPlace();
  fill(
    main,
    missing && el('div', { role: 'alert' }, notice('errored', missing)),
    scenario ? [drawScenario(scenario, run), run && [drawSteps(), drawRun(scenario, run)]] : drawOverview(),
  );
  document.body.classList.toggle('in-scenario', scenario !== undefined);
  const subject = scenario?.name ?? formatScore(results.summary);
  document.title = visible(facts(subject, run && describeRun(run), 'Agent scenarios'));
  showFilter();
  markPlace();
  main.querySelector('.picker [aria-current]')?.scrollIntoView({ block: 'nearest' });
  // The heading takes the focus, so that the keys that scroll have something to act on.
  if (scenario) main.querySelector('h2')?.focus({ preventScroll: true });
}

/** Draws at once, since a key that is held down can come again before `hashchange` would. */
function goTo(hash: string): void {
  savePosition();
  history.pushState(null, '', withFilter(hash));
  restorePosition(drawPlace);
}

function drawSteps(): HTMLElement | undefined {
  const { run: shown } = readPlace();
  if (!scenarios.some(({ runs }) => runs.some((run) => run !== shown && run.outcome !== 'passed'))) return undefined;
  return el(
    'p',
    'steps flex',
    button({ class: 'link', title: 'k' }, () => stepToFailure(-1), '← Previous failure'),
    button({ class: 'link', title: 'j' }, () => stepToFailure(1), 'Next failure →'),
  );
}

/** Among the runs that the filters let through, and round from the last to the first. */
function stepToFailure(direction: 1 | -1): void {
  const { run: shown } = readPlace();
  const allowed = new Set(matches.flatMap(({ runs }) => runs).filter(({ outcome }) => outcome !== 'passed'));
  const all = matches.flatMap(({ scenario }) => scenario.runs.map((run) => ({ scenario, run })));
  if (direction === -1) all.reverse();
  const after = all.findIndex(({ run }) => run === shown) + 1;
  const next = [...all.slice(after), ...all].find(({ run }) => allowed.has(run));
  if (next && next.run !== shown) goTo(linkTo(next.scenario, next.run));
}

/** On a narrow screen a scenario takes the grid's place, and has to be left first. */
function inSidebar(action: () => void): void {
  if (grid.offsetParent === null) goTo('#');
  action();
}

fill(document.body, drawHeader(), el('nav', { class: 'sidebar', 'aria-label': 'Scenarios' }, filterBar, grid), main);
restorePosition(drawPlace);

for (const event of ['pointerdown', 'click']) addEventListener(event, carryFilter, true);
addEventListener('hashchange', () => {
  restorePosition(drawPlace);
  if (!readPlace().scenario) focusGrid({ preventScroll: true });
});
onKeys({
  '/': () => inSidebar(() => search.focus()),
  Escape: () => inSidebar(focusGrid),
  j: () => stepToFailure(1),
  k: () => stepToFailure(-1),
  g: () => goToGuiltyCall(readPlace().run),
});
