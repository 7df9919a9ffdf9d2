import { applyGates, hasGates, type Gates } from '../../src/report/results/gates';
import { assembleResults, isGreen } from '../../src/report/results/summarize';
import { callsOf, resultsOf, runOf, scenarioOf } from './records';

/** Two scenarios that pass 2 runs of 3, and call these of their world's four tools. */
function calling(...called: string[]) {
  const world = { id: 'shop', name: 'shop', tools: ['look', 'pay', 'ship', 'undo'], collections: [], rules: [] };
  const runs = [...'✓✓✗'].map((mark, index) => runOf(mark, index + 1, { calls: callsOf(...called) }));
  const scenarios = ['a', 'b'].map((name) => scenarioOf('', { name, world, runs, minPassRate: 0.5 }));
  return assembleResults(scenarios, []);
}

test.each<[Gates, boolean, string]>([
  [{ minScenarios: 2 }, true, 'minScenarios is 2, and 2 scenarios ran'],
  [{ minScenarios: 3 }, false, 'minScenarios is 3, and 2 scenarios ran'],
  [{ minToolCoverage: 0.5 }, true, 'minToolCoverage is 0.5, and tool coverage is 0.5 (never called: ship, undo)'],
  [{ minToolCoverage: 0.51 }, false, 'minToolCoverage is 0.51, and tool coverage is 0.5 (never called: ship, undo)'],
  [{ minSuitePassRate: 0.6 }, true, "minSuitePassRate is 0.6, and the suite's pass rate, pass^1, is 0.6666"],
  [{ minSuitePassRate: 0.6667 }, false, "minSuitePassRate is 0.6667, and the suite's pass rate, pass^1, is 0.6666"],
])('the gate %j is met: %s', (gates, met, text) => {
  const results = applyGates(calling('look', 'pay'), gates);
  expect(results.gates).toEqual([{ gate: Object.keys(gates)[0], met, text }]);
  expect(isGreen(results)).toBe(met);
  expect(hasGates(gates)).toBe(true);
});

test('no gates are set by none, or by zeros', () => {
  expect([{}, { minScenarios: 0, minToolCoverage: 0, minSuitePassRate: 0 }].map(hasGates)).toEqual([false, false]);
});

test('full tool coverage names no tool', () => {
  expect(applyGates(calling('look', 'pay', 'ship', 'undo'), { minToolCoverage: 1 }).gates).toMatchObject([
    { met: true, text: 'minToolCoverage is 1, and tool coverage is 1' },
  ]);
});

test('a rounding error misses no gate', () => {
  expect(applyGates(resultsOf({ a: '✓✓✓✓✓✓✓✗✗✗' }), { minSuitePassRate: 0.1 * 7 }).gates).toMatchObject([
    { met: true, text: expect.stringMatching(/is 0\.7$/) },
  ]);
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
