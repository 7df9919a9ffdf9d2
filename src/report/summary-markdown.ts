import { formatChange } from '../core/diff/format-change';
import { equalJson } from '../util/json/equal-json';
import { isList, isRecord, type Json } from '../util/json/json';
import { formatPath, type Path } from '../util/json/path';
import { print, printBoth } from '../util/json/print';
import { firstDivergence, groupByEndState } from './results/outcomes';
import type { CallRecord, Results, RunRecord, ScenarioRecord, WorldCoverage } from '../run/record/record';
import { isOnlyEdited } from './results/stale';
import { wilsonInterval } from './results/statistics';
import { isGreen } from './results/summarize';
import { tabulateVariants } from './results/variants';
import { isFlaky, tally } from '../run/record/verdict';
import { count, numbered } from '../util/text/count';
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
import { code, codeBlock, diffBlock, list, section, table } from './markdown';
import { formatMarks, formatScenarioFailure, groupAlike } from './scenario-text';
import { staleWords } from './stale-words';
import { variantCells } from './variant-cells';
import { firstAffected, groupWarnings, type Warning } from './warnings';

const MAX_FAILURES_IN_FULL = 50;
const MAX_CAUSES = 30;
const MAX_END_STATES = 5;
const MAX_CHANGES = 3;
const MAX_DIVERGENCES = 3;

/** summary.md as blocks. Any first few of them are a whole document, for where there is no room for all. */
export function summaryBlocks(results: Results): string[] {
  const { scenarios, summary, shard, gates, problems, coverage, unusedRecordings = [] } = results;
  const causes = results.causes.slice(0, MAX_CAUSES).map((cause) => causeCells(cause, (text) => code(text, 200)));
  const verdict = isGreen(results) ? 'passed' : 'failed';
  return [
    `## Agent scenarios${shard ? `, shard ${shard.index}/${shard.count}` : ''}: ${verdict}\n\n**${formatScore(summary)}**`,
    ...section(causesHeading(results), [causes.length > 0 ? table(['Runs', 'Cause', 'As in'], causes) : '']),
    ...stale(scenarios),
    ...section('Problems', [list(problems.map((problem) => code(problem)))]),
    ...section('Gates', [list(gates.map(({ met, text }) => `${met ? 'Met' : '**Missed**'}: ${code(text)}`))]),
    // Early, since a step summary that is too long loses its end.
    ...section('Warnings', [list(groupWarnings(scenarios).map(warningItem))]),
    ...section('Statistics', statistics(results)),
    ...section('Spend', [list(formatSpend(summary))]),
    ...section('Side by side', sideBySide(scenarios)),
    ...section('Failures', failures(scenarios.filter((each) => !isOnlyEdited(each)))),
    ...section('Flaky', flaky(scenarios.filter(isFlaky))),
    ...section('Coverage', coverage.map(worldCoverage)),
    ...section('Unused recordings', [list(unusedRecordings.map((file) => code(file)))]),
  ];
}

function stale(scenarios: readonly ScenarioRecord[]): string[] {
  const { title, groups, advice } = staleWords(scenarios);
  const blocks = groups.slice(0, MAX_CAUSES).map(({ heading, lines }) => `${code(heading)}\n\n${diffBlock(lines)}`);
  const rest = groups.length > MAX_CAUSES ? `… and ${groups.length - MAX_CAUSES} more.` : '';
  return section(title, [...blocks, rest, advice.join(' ')]);
}

function named({ name, file, line, project }: ScenarioRecord): string {
  const place = code(line === undefined ? file : `${file}:${line}`);
  return `${code(name)} in ${place}${project === undefined ? '' : ` (${code(project)})`}`;
}

function warningItem(warning: Warning): string {
  const { shown, rest } = firstAffected(warning, named);
  return `${code(warning.text, Infinity)}\n  - ${count(warning.scenarios.length, 'scenario')}: ${shown.join(', ')}${rest}`;
}

function statistics(results: Results): string[] {
  const { summary } = results;
  const ks = shownKs(results);
  const rows = [
    ['pass^k: all k runs pass', ...ks.map((k) => formatChance(summary.passHatK[k]))],
    ['pass@k: at least one passes', ...ks.map((k) => formatChance(summary.passAtK[k]))],
  ];
  return [`${formatRunRate(summary)}.`, ks.length > 0 ? table(['k', ...ks.map(String)], rows) : ''];
}

function sideBySide(scenarios: readonly ScenarioRecord[]): string[] {
  const variants = tabulateVariants(scenarios);
  if (!variants) return [];
  const cells = variantCells(variants, (text) => code(text, 100));
  return [table(cells.header, [...cells.totals, ...cells.scenarios])];
}

function failures(scenarios: readonly ScenarioRecord[]): string[] {
  const all = (['failed', 'errored'] as const).flatMap((wanted) => scenarios.filter(({ status }) => status === wanted));
  const rest = all.slice(MAX_FAILURES_IN_FULL).map((scenario) => `${named(scenario)}: ${formatMarks(scenario.runs)}`);
  return [
    ...all.slice(0, MAX_FAILURES_IN_FULL).map(failure),
    rest.length > 0 ? `#### ${count(rest.length, 'more scenario')}\n\n${list(rest)}` : '',
  ];
}

function failure(scenario: ScenarioRecord): string {
  const { runs } = scenario;
  const groups = groupByEndState(runs);
  const hidden = groups.length > MAX_END_STATES ? `, the ${MAX_END_STATES} commonest shown` : '';
  const outcomes = [
    `${count(groups.length, 'end state')}${hidden}:`,
    table(['Runs', 'Passed', 'Net changes'], groups.slice(0, MAX_END_STATES).map(endStateRow)),
  ];
  const divergences = groupAlike(runs.filter(({ outcome }) => outcome === 'failed'))
    .slice(0, MAX_DIVERGENCES)
    .flatMap(([run]) => (run ? divergence(run, runs) : []));
  return [
    `#### ${named(scenario)}`,
    codeBlock(formatScenarioFailure(scenario)),
    ...(groups.length > 0 ? outcomes : []),
    ...(divergences.length > 0 ? [list(divergences)] : []),
  ].join('\n\n');
}

function endStateRow(runs: readonly RunRecord[]): string[] {
  const changes = runs[0]?.changes ?? [];
  const shown = changes.slice(0, MAX_CHANGES).map((change) => code(formatChange(change), 160));
  const more = changes.length > MAX_CHANGES ? ` and ${changes.length - MAX_CHANGES} more` : '';
  const numbers = runs.map(({ number }) => number);
  return [numbered('Run', numbers), `${tally(runs).passed} of ${runs.length}`, (shown.join(', ') || 'None') + more];
}

function divergence(failing: RunRecord, runs: readonly RunRecord[]): string[] {
  const found = firstDivergence(failing, runs);
  if (!found) return [];
  const { passingRun, own, other } = found;
  const opening = `Run ${failing.number} parts from passing run ${passingRun}${own ? ` at call ${own.number}` : ''}`;
  if (own?.name === other?.name && equalJson(own?.args, other?.args))
    return [`${opening}: run ${passingRun} made the same call, after others.`];
  if (own && own.name === other?.name) {
    // Long arguments, cut short, would look the same.
    const { path, values } = firstDifference(own.args, other.args, []);
    const [gave, otherGave] = printBoth(...values, 100).map((value, side) =>
      values[side] === undefined ? 'nothing' : code(value),
    );
    const argument = path.length > 0 ? ` for ${code(formatPath(path))}` : '';
    return [
      `${opening}: it called ${code(own.name)} with ${gave}${argument}, where run ${passingRun} had ${otherGave}.`,
    ];
  }
  const did = (made: CallRecord | undefined) =>
    made ? `called ${code(`${made.name} ${print(made.args)}`, 160)}` : 'made no such call';
  return [`${opening}: it ${did(own)}, where run ${passingRun} ${did(other)}.`];
}

type Value = Json | undefined;

function firstDifference(one: Value, other: Value, path: Path): { path: Path; values: [Value, Value] } {
  if ((isRecord(one) && isRecord(other)) || (isList(one) && isList(other))) {
    const [ones, others] = [new Map<string, Value>(Object.entries(one)), new Map<string, Value>(Object.entries(other))];
    const key = [...ones.keys(), ...others.keys()].find((each) => !equalJson(ones.get(each), others.get(each)));
    if (key !== undefined) return firstDifference(ones.get(key), others.get(key), [...path, key]);
  }
  return { path, values: [one, other] };
}

function flaky(scenarios: readonly ScenarioRecord[]): string[] {
  const rows = scenarios.map((scenario) => {
    const sample = tally(scenario.runs);
    const interval = wilsonInterval(sample);
    return [
      named(scenario),
      `${sample.passed} of ${sample.passed + sample.failed}`,
      `${formatChance(interval?.low)} to ${formatChance(interval?.high)}`,
    ];
  });
  return rows.length > 0 ? [table(['Scenario', 'Passed', '95% interval'], rows)] : [];
}

function worldCoverage(coverage: WorldCoverage): string {
  const gaps = coverageGaps(coverage).map(
    ([label, names]) => `${label}: ${names.map((name) => code(name)).join(', ')}`,
  );
  const heading = coverageHeading({ ...coverage, world: code(coverage.world, 200) });
  return `In ${heading}.${gaps.length > 0 ? `\n\n${list(gaps)}` : ''}`;
}
