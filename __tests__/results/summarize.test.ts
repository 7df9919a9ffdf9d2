import type { GateResult } from '../../src/run/record/record';
import { assembleResults, isGreen } from '../../src/report/results/summarize';
import { resultsOf, scenarioOf } from './records';

const summaryOf = (...marks: string[]) =>
  assembleResults(
    marks.map((each) => scenarioOf(each)),
    [],
  ).summary;

test('scenarios are counted by status', () => {
  expect(summaryOf('✓', '✓', '✗', '!')).toMatchObject({ scenarios: 4, passed: 2, failed: 1, errored: 1 });
});

describe('pass^k', () => {
  test('is the mean of C(passes, k) / C(runs, k)', () => {
    expect(summaryOf('✓✓✓✗', '✓✗✗✗').passHatK).toEqual({ 1: 0.5, 2: 0.25, 3: 0.125, 4: 0 });
  });

  test('has no figure for a k that some scenario has too few runs for', () => {
    expect(Object.keys(summaryOf('✓✓✓✓✓', '✓✓').passHatK)).toEqual(['1', '2']);
  });

  test('leaves out errored runs, and scenarios that have no others', () => {
    expect(summaryOf('✓✗!!', '!!').passHatK).toEqual({ 1: 0.5, 2: 0 });
    expect(summaryOf('!').passHatK).toEqual({});
  });

  test('does not overflow at 1,000 runs', () => {
    expect(summaryOf('✓'.repeat(999) + '✗').passHatK).toMatchObject({ 1: 0.999, 500: 0.5, 1000: 0 });
  });
});

test('errored runs are counted apart, and are not green', () => {
  const results = resultsOf({ a: '✓!!!' });
  expect(results.summary).toMatchObject({ passed: 0, runs: { passed: 1, failed: 0, errored: 3 }, passHatK: { 1: 1 } });
  expect(isGreen(results)).toBe(false);
});

test.each<[string, Record<string, string>, string[], boolean[], boolean]>([
  ['every scenario passed', { a: '✓', b: '✓✓' }, [], [], true],
  ['every gate was met', { a: '✓' }, [], [true, true], true],
  ['one scenario failed', { a: '✓', b: '✓✗' }, [], [], false],
  ['one scenario errored', { a: '✓', b: '!' }, [], [], false],
  ['a test file could not run', { a: '✓' }, ['b.test.ts could not run'], [], false],
  ['one gate was missed', { a: '✓' }, [], [true, false], false],
])('isGreen where %s', (_, scenarios, problems, met, green) => {
  const gates = met.map((each): GateResult => ({ gate: 'minScenarios', met: each, text: '' }));
  const results = resultsOf(scenarios, problems);
  expect(results.gates).toEqual([]);
  expect(isGreen({ ...results, gates })).toBe(green);
});

test('scenarios are listed by file, then project, then as declared, in whatever order their files ran', () => {
  const inFile = (file: string, project?: string) => ['z', 'y'].map((name) => scenarioOf('✓', { file, project, name }));
  const files = [inFile('a'), inFile('a', 'API'), inFile('a', 'web'), inFile('b', 'API')];
  for (const order of [
    [0, 1, 2, 3],
    [3, 2, 1, 0],
    [2, 0, 3, 1],
  ]) {
    const results = assembleResults(
      order.flatMap((at) => files[at]!),
      order.map(String),
    );
    expect(results.scenarios).toEqual(files.flat());
    expect(results.problems).toEqual(['0', '1', '2', '3']);
  }
});
