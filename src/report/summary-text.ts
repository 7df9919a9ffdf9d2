import type { Results, ScenarioRecord, WorldCoverage } from '../run/record/record';
import { isOnlyEdited } from './results/stale';
import { tabulateVariants } from './results/variants';
import { isFlaky, tally } from '../run/record/verdict';
import { count, grouped } from '../util/text/count';
import { oneLine } from '../util/text/one-line';
import { causeCells, causesHeading } from './cause-words';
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
import { staleWords } from './stale-words';
import { variantCells } from './variant-cells';
import { groupWarnings, formatAffected } from './warnings';

/** A larger suite is folded, so that its summary fits a screen or two. */
const MAX_UNFOLDED = 40;
const MOST = { causes: 10, stale: 5, scenarios: 20, flaky: 5, warnings: 5, unused: 5 };

const more = (all: readonly unknown[], shown: readonly unknown[]) =>
  all.length > shown.length ? [`  … and ${grouped(all.length - shown.length)} more, in the report`] : [];

/** The closing summary for a terminal. */
export function formatSummary(results: Results, options: { coverage?: boolean } = {}): string {
  const { scenarios, problems, unusedRecordings = [], summary, gates, shard } = results;
  const lines = [shard ? `Agent scenarios, shard ${shard.index}/${shard.count}` : 'Agent scenarios'];
  const isLarge = scenarios.length > MAX_UNFOLDED;
  lines.push(...formatCauses(results), ...formatScenarios(scenarios, isLarge), ...formatStale(scenarios));

  const figures = shownKs(results).map((k) => `pass^${k} ${formatChance(summary.passHatK[k])}`);
  lines.push('', formatScore(summary), ...(figures.length > 0 ? [figures.join('   '), formatRunRate(summary)] : []));
  lines.push(...formatSpend(summary), ...formatVariants(scenarios, isLarge));
  if (options.coverage) lines.push(...results.coverage.flatMap(formatCoverage));

  const first = <Item>(all: readonly Item[], most: number) => (isLarge ? all.slice(0, most) : all);
  const flaky = scenarios.filter(isFlaky);
  if (flaky.length > 0) lines.push('', `Flaky: ${count(flaky.length, 'scenario')}`);
  for (const { name, runs } of first(flaky, MOST.flaky)) {
    const { passed, failed } = tally(runs);
    lines.push(`  ${passed} of ${passed + failed} passed  ${oneLine(name)}`);
  }
  lines.push(...more(flaky, first(flaky, MOST.flaky)));
  const warnings = groupWarnings(scenarios);
  for (const warning of first(warnings, MOST.warnings)) {
    const { names, total } = formatAffected(warning);
    lines.push('', `Warning, in ${names}:`, `  ${oneLine(warning.text, Infinity)}`, ...(total ? [`  ${total}`] : []));
  }
  lines.push(...more(warnings, first(warnings, MOST.warnings)));
  if (unusedRecordings.length > 0) {
    lines.push(
      '',
      'Unused recordings, which can be deleted:',
      ...first(unusedRecordings, MOST.unused).map((file) => `  ${oneLine(file, 400)}`),
      ...more(unusedRecordings, first(unusedRecordings, MOST.unused)),
    );
  }
  if (problems.length > 0) lines.push('', ...problems.map(asParagraph));
  const missed = gates.filter(({ met }) => !met);
  if (missed.length > 0) lines.push('', ...missed.map(({ text }) => `Gate missed: ${oneLine(text, 400)}`));
  return lines.join('\n');
}

function formatCauses(results: Results): string[] {
  const shown = results.causes.slice(0, MOST.causes);
  if (shown.length === 0) return [];
  const width = grouped(shown[0]?.runs.length ?? 0).length;
  const rows = shown
    .map((cause) => causeCells(cause, (text) => oneLine(text, 90)))
    .map(([runs = '', text, example]) => [`${runs.padStart(width)}  ${text}`, `as in ${example}`]);
  return ['', causesHeading(results), ...indent(alignColumns(rows)), ...more(results.causes, shown)];
}

function formatStale(scenarios: readonly ScenarioRecord[]): string[] {
  const { title, groups, advice } = staleWords(scenarios);
  const shown = groups.slice(0, MOST.stale);
  const blocks = shown.flatMap(({ heading, lines }) => [heading, ...indent(lines)]).map((line) => oneLine(line, 400));
  return groups.length > 0 ? ['', title, ...indent(blocks), ...more(groups, shown), ...indent(advice)] : [];
}

function formatScenarios(scenarios: readonly ScenarioRecord[], isLarge: boolean): string[] {
  const listed = isLarge ? scenarios.filter((each) => each.status !== 'passed' && !isOnlyEdited(each)) : scenarios;
  const shown = isLarge ? listed.slice(0, MOST.scenarios) : listed;
  const width = shown.reduce((widest, { runs }) => Math.max(widest, formatMarks(runs).length), 0);
  const lines = shown.flatMap((scenario, index) => {
    const { file, project } = scenario;
    const isNewFile = file !== shown[index - 1]?.file || project !== shown[index - 1]?.project;
    const heading = isNewFile ? ['', oneLine(project === undefined ? file : `${file} (${project})`)] : [];
    return [...heading, `  ${formatScenarioLine(scenario, width)}`];
  });
  const folded = isLarge ? scenarios.filter(({ status }) => status === 'passed').length : 0;
  return [
    ...lines,
    ...more(listed, shown),
    ...(folded > 0 ? ['', `${count(folded, 'passing scenario')} not listed`] : []),
  ];
}

function formatVariants(scenarios: readonly ScenarioRecord[], isLarge: boolean): string[] {
  const variants = tabulateVariants(scenarios);
  if (!variants) return [];
  const cells = variantCells(variants, (text) => oneLine(text, 60));
  return [
    '',
    'Side by side',
    ...indent(alignColumns([cells.header, ...(isLarge ? [] : cells.scenarios), ...cells.totals])),
  ];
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

/** Its further lines are indented, so that none can pass for a line of the summary. A command in them can be copied. */
const asParagraph = (problem: string) =>
  problem
    .split('\n')
    .filter((line) => line.trim() !== '')
    .slice(0, 4)
    .map((line) => oneLine(line, 400))
    .join('\n    ');
