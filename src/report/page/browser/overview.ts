import type { Cause } from '../../../run/record/record';
import { count } from '../../../util/text/count';
import { oneLine } from '../../../util/text/one-line';
import { list, section as part } from '../../document/document';
import { formatSpend } from '../../figures';
import * as suite from '../../subjects/suite';
import { linkTo, withFilter } from './address';
import { explored, findRun, results, reviewed, scenarios } from './data';
import { drawBlocks, drawDocument } from './document';
import { button, el, section, type Child } from './dom';
import { setFilter } from './filter-bar';
import { focusGrid } from './grid';
import { paged } from './lazy';
import { drawPlot } from './plot';

const KEYS = {
  '/': 'search',
  '↑ ↓ ← →': 'move in the grid',
  j: 'next run that did not pass',
  k: 'the one before',
  g: 'go to the guilty call',
  Esc: 'back to the grid',
};

export function drawOverview(): Child {
  const keys = Object.entries(KEYS).map(([key, action]) => el('span', {}, el('kbd', {}, key), ` ${action}`));
  return [
    el('h2', { tabindex: -1 }, 'Overview'),
    reviewed && drawDocument('Reviewed', reviewed),
    drawCauses(),
    drawBlocks(suite.stale(scenarios), suite.doubts(scenarios)),
    explored && drawDocument('Explored', explored),
    section('Reliability', drawPlot()),
    drawBlocks(
      suite.sideBySide(scenarios),
      part('Spend', [list(formatSpend(results.summary))]),
      part('Gates', [suite.gates(results.gates)]),
      suite.coverage(results),
      suite.unusedRecordings(results),
    ),
    el('p', 'keys flex muted', keys),
  ];
}

/** Unlike the table in the other reports, each cause here sets a filter. */
function drawCauses(): Child {
  const most = results.causes[0]?.runs.length;
  if (most === undefined) return undefined;
  const draw = ({ text, runs }: Cause) => {
    const narrow = () => {
      setFilter({ cause: text });
      focusGrid();
    };
    const filter = button('flex', narrow, el('span', {}, text), el('span', 'muted', count(runs.length, 'run')));
    filter.style.setProperty('--share', `${(100 * runs.length) / most}%`);
    const { scenario, run } = runs[0] ? findRun(runs[0]) : {};
    const href = scenario && withFilter(linkTo(scenario, run), { cause: text });
    const example =
      scenario && el('a', { class: 'filtered', href }, `${oneLine(scenario.name, 60)}, run ${run?.number}`);
    return el('li', 'flex', filter, example);
  };
  return section(suite.causesHeading(results), paged(el('ul', 'card causes'), results.causes, 8, draw));
}
