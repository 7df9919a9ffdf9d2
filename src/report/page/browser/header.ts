import type { Outcome } from '../../../run/record/record';
import { isGreen } from '../../results/summarize';
import { verdictOn as explored } from '../../exploration-words';
import { formatRunRate, formatScore } from '../../figures';
import { verdictOn } from '../../review-words';
import type { PageResults } from '../abridge';
import { button, el, fill, type Child } from './dom';
import { clipped, paged } from './lazy';
import { badge, OUTCOMES } from './marks';

const REVIEW_OUTCOMES = { worse: 'failed', undecided: 'errored', 'not-worse': 'passed' } as const;

export function drawHeader(results: PageResults): HTMLElement {
  const { summary, review, exploration } = results;
  if (review && (review.verdict !== 'not-worse' || summary.scenarios === 0))
    return drawLedBy(REVIEW_OUTCOMES[review.verdict], 'review', verdictOn(review), results);
  if (exploration && exploration.summary.harm > 0) return drawLedBy('failed', 'harm', explored(exploration), results);
  const shares = OUTCOMES.map((outcome) => {
    const share = el('span', outcome);
    share.style.flexGrow = String(summary[outcome]);
    return summary[outcome] > 0 && share;
  });
  return el(
    'header',
    {},
    el(
      'div',
      'top',
      isGreen(results) ? badge('passed') : badge(summary.failed === 0 && summary.errored > 0 ? 'errored' : 'failed'),
      el('h1', {}, el('a', { href: '#', title: 'Overview' }, formatScore(summary))),
      el('p', 'muted', formatRunRate(summary)),
      themeButton(),
    ),
    el('div', 'shares', shares),
    drawAlerts(results),
  );
}

/** A command has found what the suite's last run did not. */
function drawLedBy(outcome: Outcome, label: string, verdict: string, results: PageResults): HTMLElement {
  const { summary } = results;
  const title = el('h1', {}, el('a', { href: '#', title: 'Overview' }, verdict));
  const score = summary.scenarios > 0 && el('p', 'muted', `Last run of the suite: ${formatScore(summary)}`);
  return el('header', {}, el('div', 'top', badge(outcome, label), title, score, themeButton()), drawAlerts(results));
}

/** What the score alone would hide. */
function drawAlerts({ problems, gates, shard, leftOut }: PageResults): Child {
  const missed = gates.filter(({ met }) => !met).map(({ text }) => `Gate missed: ${text}`);
  const alerts = [...problems, ...missed];
  const partial = shard && `This is shard ${shard.index} of ${shard.count}. Merge the shards for the whole suite.`;
  if (alerts.length === 0 && !partial && !leftOut) return undefined;
  return el(
    'div',
    'alerts',
    partial && el('p', 'notice errored', partial),
    leftOut && el('p', 'notice errored', leftOut),
    paged(el('div'), alerts, 5, (text) => el('p', 'notice failed', clipped(text, 400))).element,
  );
}

function themeButton(): HTMLElement {
  const { dataset } = document.documentElement;
  const system = matchMedia('(prefers-color-scheme: dark)');
  const other = () => ((dataset.theme ? dataset.theme === 'dark' : system.matches) ? 'light' : 'dark');
  const label = () => fill(toggle, other() === 'dark' ? 'Dark theme' : 'Light theme');
  const toggle = button('theme', () => {
    dataset.theme = other();
    label();
  });
  system.addEventListener('change', label);
  label();
  return toggle;
}
