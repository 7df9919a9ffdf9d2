import { formatChance } from '../../src/report/figures';
import { passAtK, passHatK, wilsonInterval } from '../../src/report/results/statistics';
import { resultsOf } from './records';
import { sample, shareOf, subsets } from './samples';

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
