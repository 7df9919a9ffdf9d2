import type { Results, ScenarioRecord, WorldCoverage } from '../results/record';
import { tabulateVariants } from '../results/variants';
import { isFlaky, tally } from '../results/verdict';
import { count } from '../text/count';
import { oneLine } from '../text/one-line';
import {
  coverageGaps,
  coverageHeading,
  formatChance,
  formatRunRate,
  formatScore,
  formatSpend,
  shownKs,
} from './figures';
import { indent } from './findings-text';
import { formatMarks } from './scenario-text';
import { variantCells } from './variant-cells';
import { groupWarnings, formatAffected } from './warnings';

/** The closing summary for a terminal. */
export function formatSummary(results: Results, options: { coverage?: boolean } = {}): string {
  const { scenarios, problems, unusedRecordings = [], summary, gates, shard } = results;
  const lines = [shard ? `Agent scenarios, shard ${shard.index}/${shard.count}` : 'Agent scenarios'];
  const width = scenarios.reduce((widest, { runs }) => Math.max(widest, formatMarks(runs).length), 0);
  scenarios.forEach((scenario, index) => {
    const { file, project } = scenario;
    if (file !== scenarios[index - 1]?.file || project !== scenarios[index - 1]?.project) {
      lines.push('', oneLine(project === undefined ? file : `${file} (${project})`));
    }
    lines.push(`  ${formatScenarioLine(scenario, width)}`);
  });

  const figures = shownKs(results).map((k) => `pass^${k} ${formatChance(summary.passHatK[k])}`);
  lines.push('', formatScore(summary), ...(figures.length > 0 ? [figures.join('   '), formatRunRate(summary)] : []));
  lines.push(...formatSpend(summary), ...formatVariants(scenarios));
  if (options.coverage) lines.push(...results.coverage.flatMap(formatCoverage));

  const flaky = scenarios.filter(isFlaky);
  if (flaky.length > 0) lines.push('', `Flaky: ${count(flaky.length, 'scenario')}`);
  for (const { name, runs } of flaky) {
    const { passed, failed } = tally(runs);
    lines.push(`  ${passed} of ${passed + failed} passed  ${oneLine(name)}`);
  }
  for (const warning of groupWarnings(scenarios)) {
    const { names, total } = formatAffected(warning);
    lines.push('', `Warning, in ${names}:`, `  ${oneLine(warning.text, Infinity)}`, ...(total ? [`  ${total}`] : []));
  }
  if (unusedRecordings.length > 0) {
    lines.push(
      '',
      'Unused recordings, which can be deleted:',
      ...unusedRecordings.map((file) => `  ${oneLine(file, 400)}`),
    );
  }
  if (problems.length > 0) lines.push('', ...problems.map((problem) => oneLine(problem, 400)));
  const missed = gates.filter(({ met }) => !met);
  if (missed.length > 0) lines.push('', ...missed.map(({ text }) => `Gate missed: ${oneLine(text, 400)}`));
  return lines.join('\n');
}

function formatVariants(scenarios: readonly ScenarioRecord[]): string[] {
  const variants = tabulateVariants(scenarios);
  if (!variants) return [];
  const cells = variantCells(variants, (text) => oneLine(text, 60));
  return ['', 'Side by side', ...indent(alignColumns([cells.header, ...cells.scenarios, ...cells.totals]))];
}

export function alignColumns(rows: readonly string[][]): string[] {
  const widths = rows[0]?.map((_, at) => rows.reduce((widest, row) => Math.max(widest, row[at]?.length ?? 0), 0));
  return rows.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths?.[at] ?? 0))
      .join('   ')
      .trimEnd(),
  );
}

function formatCoverage(coverage: WorldCoverage): string[] {
  const gaps = coverageGaps(coverage).map(([label, names]) => `  ${label}: ${oneLine(names.join('; '), 1000)}`);
  return ['', `Coverage of ${oneLine(coverageHeading(coverage), 300)}`, ...gaps];
}

export function formatScenarioLine({ name, runs, status, expectedToFail }: ScenarioRecord, width = 0): string {
  const verdict = status === 'passed' ? 'pass ' : status === 'failed' ? 'FAIL ' : 'ERROR';
  return `${verdict} ${formatMarks(runs).padEnd(width)}  ${oneLine(name)}${expectedToFail ? '  (expected to fail)' : ''}`;
}
