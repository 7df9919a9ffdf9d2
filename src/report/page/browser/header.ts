import type { Outcome } from '../../../run/record/record';
import type { Text } from '../../document/document';
import { formatRunRate, formatScore } from '../../figures';
import { isGreen } from '../../results/summarize';
import { explored, results, reviewed } from './data';
import { drawText } from './document';
import { button, el, fill, type Child } from './dom';
import { paged } from './lazy';
import { badge, notice, OUTCOMES } from './marks';

const REVIEW_OUTCOMES = { worse: 'failed', undecided: 'errored', 'not-worse': 'passed' } as const;

/** A review or an exploration leads, where it has found what the suite's last run did not. */
export function drawHeader(): HTMLElement {
  const { summary, review, exploration } = results;
  const header = (outcome: Outcome, label: string, verdict: Text, remark: string | false, shares?: Child) => {
    const title = el('h1', {}, el('a', { href: '#', title: 'Overview' }, drawText(verdict)));
    const top = el('div', 'top flex', badge(outcome, label), title, remark && el('p', 'muted', remark), themeButton());
    return el('header', {}, top, shares, drawAlerts());
  };
  const lastRun = summary.scenarios > 0 && `Last run of the suite: ${formatScore(summary)}`;
  if (review && (review.verdict !== 'not-worse' || !lastRun))
    return header(REVIEW_OUTCOMES[review.verdict], 'review', reviewed?.verdict, lastRun);
  if (exploration && exploration.summary.harm > 0) return header('failed', 'harm', explored?.verdict, lastRun);
  const shares = OUTCOMES.map((outcome) => {
    const share = el('span', outcome);
    share.style.flexGrow = String(summary[outcome]);
    return summary[outcome] > 0 && share;
  });
  const outcome = isGreen(results) ? 'passed' : summary.failed === 0 && summary.errored > 0 ? 'errored' : 'failed';
  return header(outcome, outcome, formatScore(summary), formatRunRate(summary), el('div', 'shares', shares));
}

/** What the score alone would hide. */
function drawAlerts(): Child {
  const { problems, gates, shard, leftOut } = results;
  const missed = gates.filter(({ met }) => !met).map(({ text }) => `Gate missed: ${text}`);
  const partial = shard && `This is shard ${shard.index} of ${shard.count}. Merge the shards for the whole suite.`;
  const limits = [partial, leftOut].map((text) => text && notice('errored', text));
  const failures = paged(el('div'), [...problems, ...missed], 5, (text) => notice('failed', text, 400));
  return el('div', 'alerts', limits, failures);
}

function themeButton(): HTMLElement {
  const { style } = document.documentElement;
  const system = matchMedia('(prefers-color-scheme: dark)');
  const other = () => ((style.colorScheme ? style.colorScheme === 'dark' : system.matches) ? 'light' : 'dark');
  const label = () => fill(toggle, other() === 'dark' ? 'Dark theme' : 'Light theme');
  const toggle = button('theme muted', () => {
    style.colorScheme = other();
    label();
  });
  system.addEventListener('change', label);
  label();
  return toggle;
}
