import { compareResults } from '../../src/report/results/compare';
import type { Results, ScenarioRecord } from '../../src/run/record/record';
import { resultsOf, runOf, scenarioOf } from './records';

export interface Suite {
  /** Each scenario's true chance of passing a run. */
  rates: number[];
  runs: number;
  /** Default: `runs`. */
  headRuns?: number;
}

export const alike = (scenarios: number, rate: number) => new Array<number>(scenarios).fill(rate);

/** A linear congruential generator, of which only the high bits matter here. */
function seeded(seed: number): () => number {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

const [PASSED, FAILED, EMPTY, SCENARIO] = [runOf('✓', 1), runOf('✗', 1), resultsOf({}), scenarioOf('')];

/** The share of simulated comparisons that say "worse", where head's true rates are lower by `drop`. */
export function alarmRate({ rates, runs, headRuns = runs }: Suite, drop: number, trials: number): number {
  const random = seeded(1);
  const play = (length: number, lost: number): Results => ({
    ...EMPTY,
    scenarios: rates.map((rate, index): ScenarioRecord => {
      const played = Array.from({ length }, () => (random() < rate - lost ? PASSED : FAILED));
      return { ...SCENARIO, name: String(index), runs: played, status: played.includes(FAILED) ? 'failed' : 'passed' };
    }),
  });
  let alarms = 0;
  for (let trial = 0; trial < trials; trial++) {
    if (compareResults(play(runs, 0), play(headRuns, drop)).verdict === 'worse') alarms++;
  }
  return alarms / trials;
}

/** The least drop, in whole points, that is detected in 80% of comparisons. */
export function detectedDrop(suite: Suite, trials: number): number {
  let [missed, detected] = [0, 100];
  while (detected - missed > 1) {
    const middle = Math.floor((missed + detected) / 2);
    if (alarmRate(suite, middle / 100, trials) >= 0.8) detected = middle;
    else missed = middle;
  }
  return detected;
}
