import type { Review, ReviewedScenario, ShownRun } from '../../results/review';
import { count } from '../../../util/text/count';
import {
  culpritWords,
  editsOf,
  groupAlike,
  HEADINGS,
  isGrave,
  ratesOf,
  titleOf,
  totalsOf,
  verdictOn,
  type Alike,
} from '../../review-words';
import { beside } from './beside';
import { drawLines } from './call';
import { el, section, type Child } from './dom';
import { disclosure, paged } from './lazy';

export function drawReview(review: Review): Child {
  const drawEdit = ({ heading, lines }: { heading: string; lines: string[] }) =>
    el('li', {}, el('p', {}, heading), el('pre', 'details', drawLines(lines)));
  return section(
    'Reviewed',
    el(
      'div',
      'card',
      el('p', {}, el('strong', {}, verdictOn(review))),
      review.problems.map((problem) => el('p', 'notice errored', problem)),
      totalsOf(review).map((line) => el('p', 'muted', line)),
    ),
    paged(el('ul', 'findings'), groupAlike(review), 10, drawGroup).element,
    review.scenarios.length > 0 && paged(el('ul', 'card list'), editsOf(review), 10, drawEdit).element,
  );
}

function drawGroup(group: Alike): Child {
  const [first, ...others] = group.scenarios;
  const tone = group.verdict === 'undecided' ? 'errored' : isGrave(group) ? 'failed' : 'passed';
  const drawOther = (other: ReviewedScenario) =>
    el(
      'li',
      {},
      disclosure(titleOf(other), () => drawScenario(other)),
    );
  return el(
    'li',
    `card finding ${tone}`,
    el('h4', {}, `${HEADINGS[group.verdict]}: ${titleOf(first)}`),
    group.what.map((line) => el('p', {}, line)),
    drawScenario(first),
    others.length > 0 &&
      disclosure(
        `And ${count(others.length, 'scenario')} like it`,
        () => paged(el('ul', 'list'), others, 20, drawOther).element,
      ),
  );
}

function drawScenario(scenario: ReviewedScenario): Child {
  const { before, after } = scenario;
  const culprit = culpritWords(scenario);
  const side = (label: string, { outcome, conduct }: ShownRun): [string, string] => [
    `${label}: ${outcome}`,
    conduct.join('\n'),
  ];
  return [
    el('p', 'muted', ratesOf(scenario)),
    culprit && [el('p', {}, culprit.lead), culprit.lines.length > 0 && el('pre', 'details', drawLines(culprit.lines))],
    before && after && beside(side('Recorded', before), side('Now', after)),
    after && after.evidence.length > 0 && el('pre', {}, after.evidence.join('\n')),
  ];
}
