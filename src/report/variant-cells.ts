import type { ScenarioRecord } from '../run/record/record';
import type { VariantTable } from './results/variants';
import { tally } from '../run/record/verdict';
import { grouped } from '../util/text/count';
import { formatChance } from './figures';
import { MARKS } from './scenario-text';

/** The side-by-side table in words. Variants and titles go through `quote`, for each report to escape its own way. */
export function variantCells(
  { columns, rows }: VariantTable,
  quote: (text: string) => string,
): { header: string[]; totals: string[][]; scenarios: string[][] } {
  const whole = (value: number) => grouped(Math.round(value));
  const measures = [
    ['Tokens for a run', 'tokens', whole],
    ['Cost of a run', 'cost', (value: number) => String(Number(value.toPrecision(3)))],
    ['Time for a run', 'durationMs', (value: number) => `${whole(value)} ms`],
  ] as const;
  return {
    header: ['', ...columns.map(({ variant }) => quote(variant))],
    totals: [
      ['Scenarios passed', ...columns.map(({ summary }) => `${summary.passed}/${summary.scenarios}`)],
      ['pass^1', ...columns.map(({ summary }) => formatChance(summary.passHatK[1]))],
      ['Violations', ...columns.map(({ violations }) => grouped(violations))],
      ...measures
        .filter(([, key]) => columns.some((column) => column[key] !== undefined))
        .map(([label, key, format]) => [
          label,
          ...columns.map(({ [key]: value }) => (value === undefined ? 'unavailable' : format(value))),
        ]),
    ],
    scenarios: rows.map(({ title, cells }) => [quote(title), ...cells.map(formatCell)]),
  };
}

function formatCell(scenario: ScenarioRecord | undefined): string {
  return scenario ? `${MARKS[scenario.status]} ${tally(scenario.runs).passed}/${scenario.runs.length}` : 'not run';
}
