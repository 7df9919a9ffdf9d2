import { formatChance } from '../../src/report/figures';
import { compareResults } from '../../src/results/compare';
import { testForRegression, type Pair } from '../../src/results/exact-test';
import { applyGates } from '../../src/results/gates';
import { passAtK, passHatK, wilsonInterval } from '../../src/results/statistics';
import { isGreen } from '../../src/results/summarize';
import { resultsOf } from './records';
import { alarmRate, alike, type Suite } from './simulation';

const sample = (passed: number, runs: number) => ({ passed, failed: runs - passed });

/** Every way to choose `size` of the positions 0 to `length` - 1. */
function subsets(length: number, size: number): number[][] {
  if (size === 0) return [[]];
  return length < size
    ? []
    : [...subsets(length - 1, size), ...subsets(length - 1, size - 1).map((rest) => [...rest, length - 1])];
}

const shareOf = <Item>(items: Item[], holds: (item: Item) => boolean) => items.filter(holds).length / items.length;

// The examples of Newcombe, "Two-sided confidence intervals for the single proportion" (1998).
test.each([
  [81, 263, 0.2553, 0.3662],
  [15, 148, 0.0624, 0.1605],
  [0, 20, 0, 0.1611],
  [1, 29, 0.0061, 0.1718],
])("Wilson's interval for %d of %d is %d to %d", (passed, runs, low, high) => {
  const interval = wilsonInterval(sample(passed, runs))!;
  expect(interval).toEqual({ low: expect.closeTo(low, 4), high: expect.closeTo(high, 4) });
  // By definition, its ends are the rates from which the observed one is 1.96 standard errors away.
  for (const rate of [interval.low, interval.high].filter((end) => end > 0)) {
    expect(Math.abs(passed / runs - rate) / Math.sqrt((rate * (1 - rate)) / runs)).toBeCloseTo(1.96, 3);
  }
});

test('pass^k and pass@k are the shares of all draws of k runs', () => {
  for (let passed = 0; passed <= 7; passed++) {
    for (let k = 1; k <= 7; k++) {
      const draws = subsets(7, k);
      const passes = (run: number) => run < passed;
      expect(passHatK([sample(passed, 7)])[k]).toBeCloseTo(
        shareOf(draws, (draw) => draw.every(passes)),
        10,
      );
      expect(passAtK([sample(passed, 7)])[k]).toBeCloseTo(
        shareOf(draws, (draw) => draw.some(passes)),
        10,
      );
    }
  }
});

test('too few runs give "unavailable", not a number', () => {
  expect(formatChance(resultsOf({ a: '✓✓' }).summary.passAtK[5])).toBe('unavailable');
  expect(resultsOf({ a: '!!' }).summary.passRateInterval).toBeUndefined();
});

test('errored runs are counted apart, and are not green', () => {
  const results = resultsOf({ a: '✓!!!' });
  expect(results.summary).toMatchObject({ passed: 0, runs: { passed: 1, failed: 0, errored: 3 }, passHatK: { 1: 1 } });
  expect(isGreen(results)).toBe(false);
});

test('a met pass rate hides no failed scenario', () => {
  const nine = Object.fromEntries([...'abcdefghi'].map((name) => [name, '✓'.repeat(10)]));
  const results = applyGates(resultsOf({ ...nine, j: '✗'.repeat(10) }), { minSuitePassRate: 0.8 });
  expect([results.gates[0]?.met, isGreen(results)]).toEqual([true, false]);
});

test('a gate with nothing to measure is missed, and one of 0 is off', () => {
  const { gates } = applyGates(resultsOf({}), { minScenarios: 0, minToolCoverage: 0.1, minSuitePassRate: 0.1 });
  expect(gates).toEqual(
    Array(2).fill(expect.objectContaining({ met: false, text: expect.stringContaining('unavailable') })),
  );
});

describe('the exact test', () => {
  // Fisher's lady tasting tea: all four cups right, and three of them.
  test.each([
    [4, 1 / 70],
    [3, 17 / 70],
  ])('gives the p-value of %d cups of 4', (right, pValue) => {
    expect(testForRegression([{ base: sample(right, 4), head: sample(4 - right, 4) }]).pValue).toBeCloseTo(pValue, 12);
  });

  test('agrees with dealing out the runs of each scenario in every way', () => {
    const pairs: Pair[] = [
      { base: sample(3, 3), head: sample(1, 3) },
      { base: sample(2, 4), head: sample(2, 3) },
      { base: sample(2, 2), head: sample(1, 4) },
      { base: sample(2, 2), head: sample(1, 1) },
    ];
    const totals = pairs.reduce(
      (sums, { base, head }) => {
        const drawn = head.passed + head.failed;
        const deals = subsets(base.passed + base.failed + drawn, drawn);
        const passes = deals.map((deal) => deal.filter((run) => run < base.passed + head.passed).length);
        return sums.flatMap((sum) => passes.map((more) => sum + more));
      },
      [0],
    );
    expect(testForRegression(pairs).pValue).toBeCloseTo(
      shareOf(totals, (total) => total <= 5),
      12,
    );
  });

  test('does not overflow at 1,000 runs', () => {
    expect(testForRegression([{ base: sample(1000, 1000), head: sample(999, 1000) }]).pValue).toBeCloseTo(0.5, 9);
  });

  test.each<[string, Suite]>([
    ['1 × 3', { rates: [0.5], runs: 3 }],
    ['20 × 3', { rates: alike(20, 0.9), runs: 3 }],
    ['20 × 1', { rates: alike(20, 0.5), runs: 1 }],
    ['5 × 30', { rates: alike(5, 0.5), runs: 30 }],
    ['mixed, with fewer runs in head', { rates: [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1, 1], runs: 10, headRuns: 4 }],
  ])('raises at most 5%% false alarms for %s', (_, suite) => {
    expect(alarmRate(suite, 0, 1000)).toBeLessThanOrEqual(0.05);
  });

  test('detects a real drop', () => {
    expect(alarmRate({ rates: alike(20, 0.9), runs: 3 }, 0.3, 200)).toBeGreaterThan(0.8);
  });
});

describe('a comparison', () => {
  const [ten, none] = ['✓'.repeat(10), '✗'.repeat(10)];
  test.each<[string, Record<string, string>, Record<string, string>, string]>([
    ['one failed run', { a: '✓✓✓' }, { a: '✓✓✗' }, 'no-worse'],
    ['a collapse that a fix would average out', { a: ten, b: none }, { a: none, b: ten }, 'worse'],
    ['one new violation', { a: '✓✓✓' }, { a: '✓✓V' }, 'worse'],
    ['a violation in a new scenario', { a: '✓' }, { a: '✓', b: 'V' }, 'worse'],
    ['an old violation', { a: 'V✓✓' }, { a: '✓✓V' }, 'no-worse'],
    ['errored runs in head', { a: '✓✓✓' }, { a: '✓!!' }, 'inconclusive'],
    ['a mistake in the test', { a: '✓✓✓' }, { a: '✓✓A' }, 'inconclusive'],
    ['nothing in common', { a: '✓' }, { b: '✓' }, 'inconclusive'],
    ['an empty head', { a: '✓' }, {}, 'inconclusive'],
  ])('judges %s', (_, base, head, verdict) => {
    expect(compareResults(resultsOf(base), resultsOf(head)).verdict).toBe(verdict);
  });

  test('is inconclusive where a file of head could not run', () => {
    expect(compareResults(resultsOf({ a: '✓', b: '✓' }), resultsOf({ a: '✓' }, ['b failed'])).verdict).toBe(
      'inconclusive',
    );
  });
});
