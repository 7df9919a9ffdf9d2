import { formatChange } from '../core/diff/format-change';
import type { CallRecord, Results, RunRecord, ScenarioRecord } from '../run/record/record';
import { tally } from '../run/record/verdict';
import { equalJson } from '../util/json/equal-json';
import { isList, isRecord, type Json } from '../util/json/json';
import { formatPath, type Path } from '../util/json/path';
import { print, printBoth } from '../util/json/print';
import { count, numbered } from '../util/text/count';
import { code, joined, list, mention, quote, section, table, type Block, type Text } from './document/document';
import { printMarkdown } from './document/markdown';
import { formatRunRate, formatScore, formatSpend } from './figures';
import { firstDivergence, groupByEndState } from './results/outcomes';
import { isGreen } from './results/summarize';
import { formatMarks, formatScenarioFailure, groupAlike } from './scenario-text';
import * as suite from './subjects/suite';

const MAX_FAILURES_IN_FULL = 50;
const MAX_END_STATES = 5;
const MAX_CHANGES = 3;
const MAX_DIVERGENCES = 3;

/** The paragraphs of summary.md. What matters most comes first, since a step summary that is too long loses its end. */
export function summaryBlocks(results: Results): string[] {
  const { scenarios, summary, gates } = results;
  return printMarkdown({
    title: `${suite.title(results)}: ${isGreen(results) ? 'passed' : 'failed'}`,
    verdict: formatScore(summary),
    figures: [formatRunRate(summary), ...formatSpend(summary)],
    blocks: [
      suite.causes(results),
      suite.stale(scenarios),
      suite.problems(results),
      section('Gates', [suite.gates(gates)]),
      suite.doubts(scenarios),
      section('Statistics', [suite.passChances(results)]),
      suite.sideBySide(scenarios),
      failures(suite.notPassed(scenarios)),
      suite.flaky(scenarios),
      suite.coverage(results),
      suite.unusedRecordings(results),
    ],
  });
}

function failures(all: readonly ScenarioRecord[]): Block {
  const rest = all.slice(MAX_FAILURES_IN_FULL).map((each) => [mention(each), `: ${formatMarks(each.runs)}`]);
  return section('Failures', [
    ...all.slice(0, MAX_FAILURES_IN_FULL).map(failure),
    section(count(rest.length, 'more scenario'), [list(rest)], { outcome: 'failed' }),
  ]);
}

function failure(scenario: ScenarioRecord): Block {
  const { runs, status } = scenario;
  const groups = groupByEndState(runs);
  const hidden = groups.length > MAX_END_STATES ? `, the ${MAX_END_STATES} commonest shown` : '';
  const rows = groups.slice(0, MAX_END_STATES).map(endStateRow);
  const endStates = table('End states', ['Runs', 'Passed', 'Net changes'], rows);
  const failed = groupAlike(runs.filter(({ outcome }) => outcome === 'failed')).slice(0, MAX_DIVERGENCES);
  const blocks = [
    code(formatScenarioFailure(scenario).split('\n')),
    section(`${count(groups.length, 'end state')}${hidden}:`, [endStates]),
    list(failed.map(([run]) => run && divergence(run, runs))),
  ];
  return section(mention(scenario), blocks, { outcome: status });
}

function endStateRow(runs: readonly RunRecord[]): Text[] {
  const changes = runs[0]?.changes ?? [];
  const shown = changes.slice(0, MAX_CHANGES).map((change) => quote(formatChange(change), 160));
  const more = changes.length > MAX_CHANGES && ` and ${changes.length - MAX_CHANGES} more`;
  const numbers = runs.map(({ number }) => number);
  const changed = shown.length > 0 ? [joined(shown, ', '), more] : 'None';
  return [numbered('Run', numbers), `${tally(runs).passed} of ${runs.length}`, changed];
}

function divergence(failing: RunRecord, runs: readonly RunRecord[]): Text {
  const found = firstDivergence(failing, runs);
  if (!found) return undefined;
  const { passingRun, own, other } = found;
  const opening = `Run ${failing.number} parts from passing run ${passingRun}${own ? ` at call ${own.number}` : ''}: `;
  if (own && own.name === other?.name) {
    if (equalJson(own.args, other.args)) return [opening, `run ${passingRun} made the same call, after others.`];
    // Long arguments, cut short, would look the same.
    const { path, values } = firstDifference(own.args, other.args, []);
    const [gave, had] = printBoth(...values, 100).map((text, at) =>
      values[at] === undefined ? 'nothing' : quote(text),
    );
    const argument = path.length > 0 && [' for ', quote(formatPath(path))];
    const called = ['it called ', quote(own.name), ' with ', gave, argument];
    return [opening, called, `, where run ${passingRun} had `, had, '.'];
  }
  const did = (made: CallRecord | undefined) =>
    made ? ['called ', quote(`${made.name} ${print(made.args)}`, 160)] : 'made no such call';
  return [opening, 'it ', did(own), `, where run ${passingRun} `, did(other), '.'];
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
