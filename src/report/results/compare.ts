import { totalUsage } from '../../edge/model/exchange';
import type { Violation } from '../../core/world/types';
import { print } from '../../util/json/print';
import { count } from '../../util/text/count';
import { groupCauses } from './causes';
import { testForRegression } from './exact-test';
import { scenarioKey, type Results, type RunRecord, type ScenarioRecord } from '../../run/record/record';
import { isMistaken, tally } from '../../run/record/verdict';

export interface ScenarioPair {
  base: ScenarioRecord;
  head: ScenarioRecord;
}

/** A mean over the scenarios that both sides have. */
export interface Shift {
  base: number;
  head: number;
}

export interface Comparison {
  /** `inconclusive`: nothing is known to be worse, but not all could be compared. */
  verdict: 'worse' | 'no-worse' | 'inconclusive';
  compared: number;
  pValue: number;
  suiteIsWorse: boolean;
  /** Worse beyond doubt, each by itself. */
  regressed: ScenarioPair[];
  newlyFailing: ScenarioPair[];
  fixed: ScenarioPair[];
  added: ScenarioRecord[];
  removed: ScenarioRecord[];
  /** Scenarios of head with no judged run, or with trouble that their pass rate does not show. */
  unjudged: ScenarioRecord[];
  /** Whatever else keeps the comparison from telling, each with its remedy. */
  problems: string[];
  newViolations: { scenario: ScenarioRecord; violation: Violation }[];
  /** In runs, of the scenarios that both sides have. The largest growth comes first. */
  grownCauses: ({ text: string } & Shift)[];
  passRate?: Shift;
  tokens?: Shift;
  durationMs?: Shift;
}

const NO_BASE = 'the base lacks it or has errored runs of it. Mend it, give it its old name, or run the base again.';
const REMOVED = 'of the base. If they were removed or renamed on purpose, add --allow-removed.';

const isComplete = (scenario: ScenarioRecord | undefined) =>
  scenario !== undefined && scenario.runs.length > 0 && tally(scenario.runs).errored === 0;
const judgedRuns = ({ runs }: ScenarioRecord) => runs.filter(({ outcome }) => outcome !== 'errored');

export function compareResults(baseResults: Results, headResults: Results, allowRemoved = false): Comparison {
  const [bases, heads] = [byKey(baseResults), byKey(headResults)];
  const pairs = [...heads].flatMap(([key, head]) =>
    bases.has(key) ? [{ base: bases.get(key) as ScenarioRecord, head }] : [],
  );
  const comparable = pairs.filter(({ base, head }) => judgedRuns(base).length > 0 && judgedRuns(head).length > 0);
  const { pValue, suiteIsWorse, worsePairs } = testForRegression(
    comparable.map(({ base, head }) => ({ base: tally(base.runs), head: tally(head.runs) })),
  );
  const newViolations = [...heads].flatMap(([key, scenario]) => violationsNewIn(scenario, bases.get(key)));
  const unjudged = headResults.scenarios.filter(
    (scenario) =>
      judgedRuns(scenario).length === 0 ||
      scenario.status === 'errored' ||
      scenario.problems.length > 0 ||
      scenario.runs.some((run) => run.outcome === 'errored' || isMistaken(run)),
  );
  const removed = [...bases].flatMap(([key, scenario]) => (heads.has(key) ? [] : [scenario]));
  const withoutBase = [...heads].flatMap(([key, head]) =>
    head.status === 'failed' && !isComplete(bases.get(key)) ? [head] : [],
  );
  const problems = [
    ...headResults.problems,
    ...withoutBase.map(({ name }) => `${print(name)} fails, and ${NO_BASE}`),
    ...(removed.length > 0 && !allowRemoved ? [`The head lacks ${count(removed.length, 'scenario')} ${REMOVED}`] : []),
  ];

  const isWorse = suiteIsWorse || worsePairs.length > 0 || newViolations.length > 0;
  const isWhole = comparable.length > 0 && unjudged.length === 0 && problems.length === 0;
  return {
    verdict: isWorse ? 'worse' : isWhole ? 'no-worse' : 'inconclusive',
    compared: comparable.length,
    pValue,
    suiteIsWorse,
    regressed: comparable.filter((_, position) => worsePairs.includes(position)),
    newlyFailing: pairs.filter(({ base, head }) => base.status === 'passed' && head.status === 'failed'),
    fixed: pairs.filter(({ base, head }) => base.status === 'failed' && head.status === 'passed'),
    added: [...heads].flatMap(([key, scenario]) => (bases.has(key) ? [] : [scenario])),
    removed,
    unjudged,
    problems,
    newViolations,
    grownCauses: grownCauses(comparable),
    passRate: shiftIn(comparable, ({ outcome }) => Number(outcome === 'passed')),
    tokens: shiftIn(comparable, agentTokens),
    durationMs: shiftIn(comparable, ({ durationMs }) => durationMs),
  };
}

/** Scenarios that share a name pair up in order. */
function byKey({ scenarios }: Results): Map<string, ScenarioRecord> {
  const found = new Map<string, ScenarioRecord>();
  for (const scenario of scenarios) {
    let key = scenarioKey(scenario);
    while (found.has(key)) key += '+';
    found.set(key, scenario);
  }
  return found;
}

function violationsNewIn(scenario: ScenarioRecord, base: ScenarioRecord | undefined): Comparison['newViolations'] {
  const violationsOf = (record?: ScenarioRecord) => record?.runs.flatMap((run) => run.violations) ?? [];
  const seen = new Set(violationsOf(base).map(({ rule }) => rule));
  // A scenario that is declared to fail says that its author knows.
  const all = scenario.expectedToFail ? [] : violationsOf(scenario);
  return all.filter(({ rule }) => !seen.has(rule) && seen.add(rule)).map((violation) => ({ scenario, violation }));
}

/** By its share of the judged runs, since the two sides may have had different numbers of those. */
function grownCauses(pairs: readonly ScenarioPair[]): Comparison['grownCauses'] {
  const sideOf = (side: keyof ScenarioPair) => {
    const scenarios = pairs.map((pair) => pair[side]);
    const counts = new Map(groupCauses(scenarios).map(({ text, runs }) => [text, runs.length]));
    return { counts, runs: scenarios.flatMap(judgedRuns).length };
  };
  const [before, after] = [sideOf('base'), sideOf('head')];
  const growth = ({ base, head }: Shift) => head * before.runs - base * after.runs;
  return [...after.counts]
    .map(([text, head]) => ({ text, base: before.counts.get(text) ?? 0, head }))
    .filter((cause) => growth(cause) > 0)
    .sort((one, other) => growth(other) - growth(one));
}

export function agentTokens({ traffic }: RunRecord): number | undefined {
  const own = traffic.filter(({ speaker }) => speaker === 'agent');
  const usage = own.length > 0 ? totalUsage(own) : undefined;
  return usage && usage.input + usage.output;
}

export function mean(values: readonly (number | undefined)[]): number | undefined {
  const known = values.filter((value) => value !== undefined);
  return known.length > 0 ? known.reduce((sum, value) => sum + value) / known.length : undefined;
}

function shiftIn(pairs: readonly ScenarioPair[], measure: (run: RunRecord) => number | undefined): Shift | undefined {
  const measured = pairs
    .map(({ base, head }) => [base, head].map((scenario) => mean(judgedRuns(scenario).map(measure))))
    .filter((sides) => !sides.includes(undefined));
  const [base, head] = [0, 1].map((side) => mean(measured.map((sides) => sides[side])));
  return base === undefined || head === undefined ? undefined : { base, head };
}
