import type { FindingKind } from '../../src/expectations/finding';
import { assembleResults } from '../../src/results/summarize';
import { isFlaky, outcomeOf } from '../../src/results/verdict';
import { findingsOf, scenarioOf } from './records';

const summaryOf = (...marks: string[]) =>
  assembleResults(
    marks.map((each) => scenarioOf(each)),
    [],
  ).summary;

test.each<[FindingKind[], string]>([
  [[], 'passed'],
  [['crash'], 'failed'],
  [['provider'], 'errored'],
  [['provider', 'crash'], 'errored'],
  [['provider', 'violation'], 'failed'],
  [['provider', 'author'], 'failed'],
])('a run with the findings %j has %s', (kinds, outcome) => {
  expect(outcomeOf({ findings: findingsOf(kinds) })).toBe(outcome);
});

test.each([
  ['✓✓✓', 1, 'passed'],
  ['✓✗✓', 1, 'failed'],
  ['✓✗✓', 2 / 3, 'passed'],
  ['✓✗✓', 0.67, 'failed'],
  ['✓✓✓✓✓✓✓✗✗✗', 0.1 * 7, 'passed'],
  ['✓✓V', 0, 'failed'],
  ['✓✓A', 0, 'failed'],
  ['✓✓L', 0, 'failed'],
  ['✓!!!', 0, 'errored'],
  ['✗!', 1, 'failed'],
  ['✗!', 0.5, 'errored'],
])('%s with minPassRate %d has %s', (marks, minPassRate, status) => {
  expect(scenarioOf(marks, { minPassRate }).status).toBe(status);
});

test.each([
  ['✓✓', 'failed'],
  ['✓✗', 'passed'],
  ['V', 'passed'],
  ['✗!', 'errored'],
  ['✗A', 'failed'],
])('%s under .failing has %s', (marks, status) => {
  expect(scenarioOf(marks, { expectedToFail: true }).status).toBe(status);
});

test('a problem outside the runs fails a scenario, under .failing too', () => {
  expect(scenarioOf('✓', { problems: ['bad'] }).status).toBe('failed');
  expect(scenarioOf('✗', { problems: ['bad'], expectedToFail: true }).status).toBe('failed');
});

test('a scenario is flaky if it both passed and failed', () => {
  expect(['✓✗', '✓✓', '✗✗', '✓!'].map((marks) => isFlaky(scenarioOf(marks)))).toEqual([true, false, false, false]);
});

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
