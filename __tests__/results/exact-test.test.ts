import { testForRegression, type Pair } from '../../src/report/results/exact-test';
import { sample, shareOf, subsets } from './samples';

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

/** A scenario that passed all of its runs in the base. */
const fall = (runs: number, passed = 0): Pair => ({ base: sample(runs, runs), head: sample(passed, runs) });
const times = (length: number, pair: Pair) => new Array<Pair>(length).fill(pair);

test.each<[string, Pair[], number, boolean, number[]]>([
  ['no scenario', [], 1, false, []],
  ['no change', [fall(5, 5)], 1, false, []],
  ['a gain', [{ base: sample(0, 5), head: sample(5, 5) }], 1, false, []],
  ['2 runs that all fail', [fall(2)], 1 / 6, false, []],
  ['3 runs that all fail, which is just enough', [fall(3)], 1 / 20, true, []],
  ['5 runs that all fail', [fall(5, 5), fall(5)], 1 / 252, true, [1]],
  ['small falls that add up', times(5, fall(3, 2)), 1 / 32, true, []],
  ['two collapses, which share 1%', times(2, fall(5)), 252 ** -2, true, [0, 1]],
  [
    'two collapses, beside one that could never reach their level',
    [fall(5), fall(5), fall(4)],
    252 ** -2 / 70,
    true,
    [0, 1],
  ],
  ['a chance of exactly 1%', [{ base: sample(99, 99), head: sample(0, 1) }], 0.01, true, [0]],
  ['three collapses, each too likely for a third of 1%', times(3, fall(5)), 252 ** -3, true, []],
  ['a collapse among scenarios too small to take a share', [fall(5), ...times(9, fall(1))], 1 / 252 / 512, true, [0]],
])('%s', (_, pairs, pValue, suiteIsWorse, worsePairs) => {
  expect(testForRegression(pairs)).toEqual({ pValue: expect.closeTo(pValue, 12), suiteIsWorse, worsePairs });
});

test('what single scenarios spend of the 5% is not spent again on the suite', () => {
  // This scenario's own test would raise a false alarm in 0.3% of comparisons.
  expect(testForRegression([{ base: sample(9, 10), head: sample(4, 9) }])).toEqual({
    pValue: expect.closeTo(0.0495, 4),
    suiteIsWorse: false,
    worsePairs: [],
  });
});

test('a fall among thousands of mixed runs does not overflow', () => {
  const result = testForRegression([{ base: sample(1100, 2000), head: sample(900, 2000) }]);
  expect(result).toMatchObject({ suiteIsWorse: true, worsePairs: [0] });
});
