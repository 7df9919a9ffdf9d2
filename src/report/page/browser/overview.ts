import type { Cause } from '../../../run/record/record';
import { count } from '../../../util/text/count';
import { oneLine } from '../../../util/text/one-line';
import { list, section as part, type Block } from '../../document/document';
import { formatSpend } from '../../figures';
import * as suite from '../../subjects/suite';
import { withFilter } from './address';
import { explored, results, reviewed, scenarios } from './data';
import { drawBlock, drawDocument } from './document';
import { button, el, section, type Child } from './dom';
import { paged } from './lazy';
import { findRun, linkTo } from './places';
import { drawPlot } from './plot';

const KEYS = {
  '/': 'search',
  '↑ ↓ ← →': 'move in the grid',
  j: 'next run that did not pass',
  k: 'the one before',
  g: 'go to the guilty call',
  Esc: 'back to the grid',
};

export function drawOverview(filterBy: (cause: string) => void): Child {
  const draw = (...blocks: Block[]) => blocks.map((block) => drawBlock(block, true));
  const keys = Object.entries(KEYS).map(([key, action]) => el('span', {}, el('kbd', {}, key), ` ${action}`));
  return [
    el('h2', { tabindex: -1 }, 'Overview'),
    reviewed && drawDocument('Reviewed', reviewed),
    drawCauses(filterBy),
    draw(suite.stale(scenarios), suite.doubts(scenarios)),
    explored && drawDocument('Explored', explored),
    section('Reliability', drawPlot()),
    draw(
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
function drawCauses(filterBy: (cause: string) => void): Child {
  const most = results.causes[0]?.runs.length;
  if (most === undefined) return undefined;
  const draw = ({ text, runs }: Cause) => {
    const bar = el('span', 'bar');
    bar.style.width = `${(100 * runs.length) / most}%`;
    const filter = button(
      {},
      () => filterBy(text),
      el('span', {}, text),
      bar,
      el('span', 'muted', count(runs.length, 'run')),
    );
    const { scenario, run } = runs[0] ? findRun(runs[0]) : {};
    const href = scenario && withFilter(linkTo(scenario, run), { cause: text });
    const example =
      scenario && el('a', { class: 'filtered', href }, `${oneLine(scenario.name, 60)}, run ${run?.number}`);
    return el('li', 'flex', filter, example);
  };
  return section(suite.causesHeading(results), paged(el('ul', 'card causes'), results.causes, 8, draw).element);
}
