import type { Cause, Results, WorldCoverage } from '../../../run/record/record';
import { count } from '../../../util/text/count';
import { oneLine } from '../../../util/text/one-line';
import { causesHeading } from '../../cause-words';
import { coverageGaps, coverageHeading, formatSpend } from '../../figures';
import { staleHeading, staleWords } from '../../stale-words';
import { firstAffected, groupWarnings, type Warning } from '../../warnings';
import type { PageResults } from '../abridge';
import { withFilter } from './address';
import { drawLines } from './call';
import { drawExploration } from './exploration';
import { button, el, section, type Child } from './dom';
import { paged } from './lazy';
import { badge } from './marks';
import type { Places } from './places';
import { drawPlot } from './plot';
import { drawReview } from './review';
import { drawVariants } from './variant-table';

const KEYS = {
  '/': 'search',
  '↑ ↓ ← →': 'move in the grid',
  j: 'next run that did not pass',
  k: 'the one before',
  g: 'go to the guilty call',
  Esc: 'back to the grid',
};

export function drawOverview(results: PageResults, places: Places, filterBy: (cause: string) => void): Child {
  const { scenarios, gates, coverage, unusedRecordings = [] } = results;
  return [
    el('h2', { tabindex: -1 }, 'Overview'),
    results.review && drawReview(results.review),
    drawCauses(results, places, filterBy),
    drawStale(results, places),
    listed('Warnings', groupWarnings(scenarios), (warning) => drawWarning(warning, places)),
    results.exploration && drawExploration(results.exploration),
    drawPlot(results),
    drawVariants(scenarios, places),
    listed('Spend', formatSpend(results.summary), (line) => line),
    listed('Gates', gates, ({ met, text }) => [met ? badge('passed', 'met') : badge('failed', 'missed'), ' ', text]),
    listed('Agent coverage', coverage, drawCoverage),
    listed('Unused recordings, which can be deleted', unusedRecordings, (file) => el('code', {}, file)),
    el(
      'p',
      'keys',
      Object.entries(KEYS).map(([key, action]) => el('span', {}, el('kbd', {}, key), ` ${action}`)),
    ),
  ];
}

function listed<Item>(title: string, items: readonly Item[], draw: (item: Item) => Child): Child {
  if (items.length === 0) return undefined;
  return section(title, paged(el('ul', 'card list'), items, 20, (item) => el('li', {}, draw(item))).element);
}

function drawStale({ scenarios }: Results, places: Places): Child {
  const { title, groups, advice } = staleWords(scenarios);
  return [
    listed(title, groups, (group) => [
      el('p', {}, el('strong', {}, staleHeading(group))),
      el('pre', 'details', drawLines(group.lines)),
      drawAffected(group, places),
    ]),
    advice.map((line) => el('p', 'muted', line)),
  ];
}

function drawWarning(warning: Warning, places: Places): Child {
  return [el('p', 'prose', warning.text), drawAffected(warning, places)];
}

function drawAffected(warning: Pick<Warning, 'scenarios'>, places: Places): Child {
  const { shown, rest } = firstAffected(warning, (scenario) =>
    el('a', { href: places.linkTo(scenario) }, scenario.name),
  );
  const links = shown.map((link, at) => [at > 0 && ', ', link]);
  return el('p', {}, `${count(warning.scenarios.length, 'scenario')}: `, links, rest);
}

function drawCauses(results: Results, places: Places, filterBy: (cause: string) => void): Child {
  const most = results.causes[0]?.runs.length;
  if (most === undefined) return undefined;
  const draw = ({ text, runs }: Cause) => {
    const bar = el('span', 'bar');
    bar.style.width = `${(100 * runs.length) / most}%`;
    const { scenario, run } = runs[0] ? places.find(runs[0]) : {};
    return el(
      'li',
      {},
      button({}, () => filterBy(text), el('span', {}, text), bar, el('span', {}, count(runs.length, 'run'))),
      scenario &&
        el(
          'a',
          { class: 'filtered', href: withFilter(places.linkTo(scenario, run), { cause: text }) },
          `${oneLine(scenario.name, 60)}, run ${run?.number}`,
        ),
    );
  };
  return section(causesHeading(results), paged(el('ul', 'card causes'), results.causes, 8, draw).element);
}

function drawCoverage(coverage: WorldCoverage): Child {
  const gaps = coverageGaps(coverage).map(([label, names]) => [
    el('dt', {}, label),
    el(
      'dd',
      {},
      names.map((name) => el('code', 'tag', name)),
    ),
  ]);
  return [el('strong', {}, coverageHeading(coverage)), gaps.length > 0 && el('dl', 'gaps', gaps)];
}
