import type { GateResult, Results, RunRecord, ScenarioRecord } from '../../run/record/record';
import { isFlaky, tally } from '../../run/record/verdict';
import { groupBy } from '../../util/json/group-by';
import { count, grouped } from '../../util/text/count';
import {
  code,
  joined,
  list,
  mention,
  quote,
  quoteEach,
  section,
  strong,
  table,
  type Block,
  type Text,
} from '../document/document';
import { groupWarnings, labelOf } from '../doubts';
import { formatChance, formatCost, formatDuration, formatInterval, shownKs } from '../figures';
import { agentTokens, mean } from '../results/compare';
import { ENOUGH_SCENARIOS } from '../results/coverage';
import { groupStale, isOnlyEdited, stalenessOf, type StaleGroup } from '../results/stale';
import { wilsonInterval } from '../results/statistics';
import { summarize } from '../results/summarize';
import { tabulateVariants } from '../results/variants';
import { MARKS } from '../scenario-text';

// The sections of a suite's report. The terminal, summary.md and the page each choose among them, in their own order.

type Scenarios = readonly ScenarioRecord[];

const MAX_CAUSES = 10;
const MAX_STALE = 5;
const MAX_NAMED = 3;
const MAX_PROBLEM_LINES = 4;

export const title = ({ shard }: Results) => `Agent scenarios${shard ? `, shard ${shard.index}/${shard.count}` : ''}`;

/** The failed scenarios, and then the errored ones, but for those that the section on stale recordings explains. */
export const notPassed = (scenarios: Scenarios) =>
  (['failed', 'errored'] as const).flatMap((status) =>
    scenarios.filter((each) => each.status === status && !isOnlyEdited(each)),
  );

/** "Causes of 116 failed runs" */
export function causesHeading({ causes }: Results): string {
  const runs = new Set(causes.flatMap((cause) => cause.runs.map((place) => JSON.stringify(place))));
  return `${causes.length === 1 ? 'Cause' : 'Causes'} of ${count(runs.size, 'failed run')}`;
}

export function causes(results: Results): Block {
  const rows = results.causes.map(({ text, runs }) => [
    grouped(runs.length),
    quote(text),
    [quote(runs[0]?.scenario ?? ''), `, run ${runs[0]?.run}`],
  ]);
  return section(causesHeading(results), [table('Causes', ['Runs', 'Cause', 'As in'], rows, MAX_CAUSES)]);
}

/** The first few names. A name that stands in several files would only repeat itself, so it is given once. */
export function firstNames(scenarios: Scenarios): Text {
  const named = [...groupBy(scenarios, ({ name }) => name).values()].flatMap(([first]) => first ?? []);
  return [joined(named.slice(0, MAX_NAMED).map(mention), '; '), named.length > MAX_NAMED && '; and others'];
}

/** "100 scenarios differ in the instructions" */
export const staleHeading = ({ place, scenarios }: StaleGroup<unknown>): Text => [
  `${count(scenarios.length, 'scenario')} ${scenarios.length === 1 ? 'differs' : 'differ'} in `,
  quote(place),
];

export const stale = (scenarios: Scenarios) => staleGroups(groupStale(scenarios, stalenessOf));

export function staleGroups(groups: readonly StaleGroup<ScenarioRecord>[]): Block {
  const results = groups.filter(({ part }) => part === 'tool-result').length;
  const edits = groups.map((group) =>
    section([staleHeading(group), ', as in ', firstNames(group.scenarios)], [code(group.lines, 'diff')]),
  );
  return section('Stale recordings (- recorded, + now)', [
    list(edits, MAX_STALE),
    results > 0 && 'A result that has changed may be a bug in the app. Record anew only if the new one is right.',
    results < groups.length &&
      list([
        "To see whether the agent got worse, run npx agent-scenarios review, with the suite's arguments.",
        'To record anew, run the suite with AGENT_SCENARIOS_MODE=refresh.',
      ]),
  ]);
}

/** Each doubt once and whole, and then each piece of advice. */
export function doubts(scenarios: Scenarios, most?: number): Block {
  const sections = groupWarnings(scenarios).map(([text, affected]) =>
    section(
      [`${labelOf(text)}, in `, firstNames(affected), ':'],
      [quote(text, Infinity), affected.length > 1 && `It affects ${count(affected.length, 'scenario')}.`],
    ),
  );
  return list(sections, most);
}

/** A problem keeps its first lines, so that a command in them can be copied. */
export function problems(results: Results): Block {
  const shown = results.problems.map((problem) => {
    const [first = '', ...rest] = problem.split('\n').filter((line) => line.trim() !== '');
    return code([first, ...rest.slice(0, MAX_PROBLEM_LINES - 1).map((line) => `  ${line}`)]);
  });
  return section('Problems', [list(shown)]);
}

export function gates(all: readonly GateResult[]): Block {
  const label = (met: boolean) => (met ? strong('Gate met:', 'passed') : strong('Gate missed:', 'failed'));
  return list(all.map(({ met, text }) => [label(met), ' ', quote(text)]));
}

export function passChances(results: Results): Block {
  const { passHatK, passAtK } = results.summary;
  const rows = shownKs(results).map((k) => [String(k), formatChance(passHatK[k]), formatChance(passAtK[k])]);
  return table('pass^k and pass@k', ['k', 'pass^k: all k runs pass', 'pass@k: at least one passes'], rows);
}

/** A variant's figures, by the label of their row. */
function measuresOf(scenarios: Scenarios): Record<string, string | undefined> {
  const summary = summarize(scenarios);
  const runs = scenarios.flatMap((scenario) => scenario.runs).filter(({ outcome }) => outcome !== 'errored');
  const perRun = (measure: (run: RunRecord) => number | undefined, format: (amount: number) => string) => {
    const amount = mean(runs.map(measure));
    return amount === undefined ? undefined : format(amount);
  };
  return {
    'Scenarios passed': `${summary.passed}/${summary.scenarios}`,
    'pass^1': formatChance(summary.passHatK[1]),
    '95% interval of runs': formatInterval(summary.passRateInterval),
    Violations: grouped(runs.flatMap((run) => run.violations).length),
    'Tokens for a run': perRun(agentTokens, (tokens) => grouped(Math.round(tokens))),
    'Cost of a run': perRun((run) => run.cost, formatCost),
    'Time for a run': perRun((run) => run.durationMs, formatDuration),
  };
}

export function sideBySide(scenarios: Scenarios, withEachScenario = true): Block {
  const { variants, rows } = tabulateVariants(scenarios);
  const columns = variants.map((_, at) => measuresOf(rows.flatMap(({ cells }) => cells[at] ?? [])));
  const totals = Object.keys(columns[0] ?? {})
    .filter((label) => columns.some((column) => column[label]))
    .map((label) => [label, ...columns.map((column) => column[label] ?? 'unavailable')]);
  const each = withEachScenario ? rows.map(({ title, cells }) => [quote(title), ...cells.map(runsOf)]) : [];
  return section('Side by side', [table('Variants', ['', ...quoteEach(variants)], [...totals, ...each])]);
}

function runsOf(scenario: ScenarioRecord | undefined): Text {
  if (!scenario) return 'not run';
  const { status, runs } = scenario;
  return { style: 'runs', text: `${MARKS[status]} ${tally(runs).passed}/${runs.length}`, scenario };
}

export function flaky(scenarios: Scenarios, most?: number): Block {
  const lines = scenarios.filter(isFlaky).map((scenario) => {
    const sample = tally(scenario.runs);
    const interval = ` (95% interval ${formatInterval(wilsonInterval(sample))})`;
    return [`${sample.passed} of ${sample.passed + sample.failed} passed  `, mention(scenario), interval];
  });
  return section(`Flaky: ${count(lines.length, 'scenario')}`, [list(lines, most)]);
}

export function coverage(results: Results): Block {
  const worlds = results.coverage.map(({ world, scenarios, tools, ...gaps }) => {
    const hint = scenarios < ENOUGH_SCENARIOS ? ` (aim for ${ENOUGH_SCENARIOS} or more)` : '';
    const called = `${tools - gaps.toolsNeverCalled.length} of ${count(tools, 'tool')} called`;
    const gap = (label: string, names: readonly string[]) =>
      names.length > 0 && [`${label}: `, joined(quoteEach(names), '; ')];
    const lines = [
      `${count(scenarios, 'scenario')}${hint}, ${called}`,
      gap('Tools never called', gaps.toolsNeverCalled),
      gap('Tools whose error path never ran', gaps.toolsNeverFailed),
      gap('Rules that no run came near', gaps.rulesNeverApproached),
      gap('Collections never changed', gaps.collectionsNeverChanged),
    ];
    return section(['Coverage of ', quote(world, 200)], [list(lines)]);
  });
  return list(worlds);
}

export const unusedRecordings = ({ unusedRecordings: files = [] }: Results, most?: number) =>
  section('Unused recordings, which can be deleted:', [list(quoteEach(files), most)]);
