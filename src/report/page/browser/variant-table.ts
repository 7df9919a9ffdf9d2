import type { ScenarioRecord } from '../../../run/record/record';
import { tabulateVariants, type VariantTable } from '../../results/variants';
import { formatChance } from '../../figures';
import { el, section, type Child } from './dom';
import { paged } from './lazy';
import { runCells } from './marks';
import type { Places } from './places';
import { formatCost, formatDuration, formatTokens } from './units';

type Column = VariantTable['columns'][number];

const MEASURES: Record<string, (column: Column) => string | undefined> = {
  'Scenarios passed': ({ summary }) => `${summary.passed}/${summary.scenarios}`,
  'pass^1': ({ summary }) => formatChance(summary.passHatK[1]),
  '95% interval of runs': ({ summary: { passRateInterval: range } }) =>
    range && `${formatChance(range.low)} to ${formatChance(range.high)}`,
  Violations: ({ violations }) => `${violations}`,
  'Tokens a run': ({ tokens }) => (tokens === undefined ? undefined : formatTokens(tokens)),
  'Cost a run': ({ cost }) => (cost === undefined ? undefined : formatCost(cost)),
  'Time a run': ({ durationMs }) => (durationMs === undefined ? undefined : formatDuration(durationMs)),
};

const line = (label: string, cells: Child[]) =>
  el(
    'tr',
    {},
    el('th', { scope: 'row' }, label),
    cells.map((cell) => el('td', {}, cell ?? '–')),
  );

export function drawVariants(scenarios: readonly ScenarioRecord[], places: Places): Child {
  const variants = tabulateVariants(scenarios);
  if (!variants) return undefined;
  const { columns, rows } = variants;
  const names = columns.map(({ variant }) => el('th', { scope: 'col' }, variant));
  const measures = Object.entries(MEASURES).map(([label, measure]) => {
    const cells = columns.map(measure);
    return cells.some(Boolean) && line(label, cells);
  });
  const table = el('table', 'variants', el('thead', {}, el('tr', {}, el('td'), names), measures));
  const { element } = paged(table, rows, 50, ({ title, cells }) =>
    line(
      title,
      cells.map((scenario) => scenario && el('span', 'cells', runCells(places, scenario))),
    ),
  );
  return section('Side by side', el('div', 'card scrolls', element));
}
