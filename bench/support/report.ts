import { appendFileSync } from 'node:fs';

/** One line of the table, as text. */
interface Row {
  work: string;
  against?: string;
  baseline?: string;
  ours?: string;
  ratio?: string;
  target?: string;
  result?: string;
}

export function report(row: Row): void {
  const file = process.env.BENCH_ROWS;
  if (!file) throw new Error('Run benchmarks with `npm run bench`, which collects their rows.');
  appendFileSync(file, `${JSON.stringify(row)}\n`);
}

const figure = (value: number) => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });

export const duration = (ms: number) => (ms < 1000 ? `${figure(ms)} ms` : `${figure(ms / 1000)} s`);
export const size = (bytes: number) => (bytes < 1e6 ? `${figure(bytes / 1e3)} kB` : `${figure(bytes / 1e6)} MB`);
export const verdict = (met: boolean) => (met ? 'met' : '**missed**');

interface Comparison {
  work: string;
  /** What the baseline is. */
  against: string;
  baseline: number;
  ours: number;
  /** Default: `duration`. */
  unit?: (value: number) => string;
}

function reportRatio({ baseline, ours, unit = duration, ...names }: Comparison, rest: Omit<Row, 'work'>): void {
  report({ ...names, baseline: unit(baseline), ours: unit(ours), ...rest });
}

/** A row for how many times faster than the baseline ours is. */
export function reportSpeedUp(comparison: Comparison, atLeast?: number): void {
  const ratio = comparison.baseline / comparison.ours;
  const goal = atLeast !== undefined && { target: `≥ ${atLeast}× faster`, result: verdict(ratio >= atLeast) };
  reportRatio(comparison, { ratio: `${figure(ratio)}× faster`, ...goal });
}

/** A row for how many times the baseline ours costs. */
export function reportCost(comparison: Comparison, atMost?: number): void {
  const ratio = comparison.ours / comparison.baseline;
  const goal = atMost !== undefined && { target: `≤ ${atMost}×`, result: verdict(ratio <= atMost) };
  reportRatio(comparison, { ratio: `${figure(ratio)}×`, ...goal });
}
