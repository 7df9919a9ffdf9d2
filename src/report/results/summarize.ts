import { groupCauses } from './causes';
import { measureCoverage } from './coverage';
import { GENERATOR, RESULTS_VERSION, type Results, type ScenarioRecord, type Summary } from '../../run/record/record';
import { spendOf } from './spend';
import { passAtK, passHatK, wilsonInterval } from './statistics';
import { tally } from '../../run/record/verdict';

export type Extras = Pick<Results, 'shard' | 'root' | 'unusedRecordings'>;

/** The same scenarios give the same results, in whatever order their files ran. */
export function assembleResults(
  unsorted: readonly ScenarioRecord[],
  problems: readonly string[],
  extras: Extras = {},
): Results {
  const scenarios = unsorted.toSorted((one, other) => order(one.file, other.file) || order(one.project, other.project));
  return {
    version: RESULTS_VERSION,
    generator: GENERATOR,
    ...extras,
    summary: summarize(scenarios),
    causes: groupCauses(scenarios),
    gates: [],
    coverage: measureCoverage(scenarios),
    problems: problems.toSorted(),
    scenarios,
  };
}

function order(one = '', other = ''): number {
  return one < other ? -1 : Number(one > other);
}

export function summarize(scenarios: readonly ScenarioRecord[]): Summary {
  const counts = { scenarios: scenarios.length, passed: 0, failed: 0, errored: 0 };
  for (const { status } of scenarios) counts[status]++;
  const samples = scenarios.map(({ runs }) => tally(runs));
  const runs = tally(scenarios.flatMap((scenario) => scenario.runs));
  return {
    ...counts,
    runs,
    passHatK: passHatK(samples),
    passAtK: passAtK(samples),
    passRateInterval: wilsonInterval(runs),
    ...spendOf(scenarios.flatMap((scenario) => scenario.runs.flatMap(({ traffic }) => traffic))),
  };
}

/** No gate, however well it is met, makes up for a scenario that did not pass. */
export function isGreen({ summary, problems, gates }: Results): boolean {
  return summary.passed === summary.scenarios && problems.length === 0 && gates.every(({ met }) => met);
}
