import type { Results, Spend, Summary } from '../run/record/record';
import { count, grouped } from '../util/text/count';

const MAX_K_SHOWN = 8;

export const formatChance = (chance: number | undefined) => chance?.toFixed(3) ?? 'unavailable';

export const formatInterval = (interval: Summary['passRateInterval']) =>
  interval ? `${formatChance(interval.low)} to ${formatChance(interval.high)}` : 'unavailable';

/** "21/23 scenarios passed, 2 failed" */
export function formatScore(summary: Summary): string {
  const others = (['failed', 'errored'] as const).filter((status) => summary[status] > 0);
  return [
    `${summary.passed}/${summary.scenarios} scenarios passed`,
    ...others.map((status) => `${summary[status]} ${status}`),
  ].join(', ');
}

/** "84 of 200 judged runs passed (95% interval 0.354 to 0.489); 3 errored" */
export function formatRunRate({ runs: { passed, failed, errored }, passRateInterval: interval }: Summary): string {
  return `${grouped(passed)} of ${count(passed + failed, 'judged run')} passed (95% interval ${formatInterval(interval)})${errored > 0 ? `; ${errored} errored` : ''}`;
}

/** A cost has no currency, since prices are given without one. Small sums keep three digits. */
export const formatCost = (cost: number) =>
  cost >= 1 ? cost.toFixed(2) : cost.toFixed(Math.min(12, 2 - Math.floor(Math.log10(cost || 1))));

/** "Spent: 1,200 tokens (1,000 in, 200 out) in 12 requests, cost 0.00450" */
export function formatSpend({ spent, saved }: Pick<Summary, 'spent' | 'saved'>): string[] {
  const line = (label: string, { requests, input, cachedInput, output, cost, uncounted, unpriced }: Spend) => {
    const cached = cachedInput > 0 ? `, ${grouped(cachedInput)} of them cached` : '';
    const gaps = [
      ...(uncounted > 0 ? [`${count(uncounted, 'request')} had no count of tokens`] : []),
      ...(unpriced > 0 && cost !== undefined ? [`${count(unpriced, 'request')} had no price`] : []),
    ];
    const tokens = `${count(input + output, 'token')} (${grouped(input)} in${cached}, ${grouped(output)} out)`;
    const sum = `${tokens} in ${count(requests, 'request')}${cost === undefined ? '' : `, cost ${formatCost(cost)}`}`;
    return [`${label}: ${gaps.length > 0 ? 'at least ' : ''}${sum}`, ...gaps].join('; ');
  };
  return [...(spent ? [line('Spent', spent)] : []), ...(saved ? [line('Replay saved', saved)] : [])];
}

/** The values of k to show: the first few, and the last that is available. A k with too few runs reads "unavailable". */
export function shownKs({ scenarios, summary }: Results): number[] {
  const most = scenarios.reduce((highest, { plannedRuns }) => Math.max(highest, plannedRuns), 0);
  const available = Object.keys(summary.passHatK).length;
  const first = Array.from({ length: Math.min(most, available + 1, MAX_K_SHOWN - 1) }, (_, index) => index + 1);
  return available >= MAX_K_SHOWN ? [...first, available] : first;
}

export const formatDuration = (ms: number) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

/** "1,200 → 1,500 (+25%)" */
export function formatShift(before: number, after: number, format = (amount: number) => grouped(Math.round(amount))) {
  const percent = Math.round((after / before - 1) * 100);
  const change = Number.isFinite(percent) ? ` (${percent > 0 ? '+' : ''}${percent}%)` : '';
  return `${format(before)} → ${format(after)}${change}`;
}
