import type { FindingKind } from '../../src/core/expectations/finding';
import { isFlaky, outcomeOf } from '../../src/run/record/verdict';
import { findingsOf, scenarioOf } from './records';

test.each<[FindingKind[], string]>([
  [[], 'passed'],
  [['crash'], 'failed'],
  [['provider'], 'errored'],
  [['provider', 'crash'], 'errored'],
  [['provider', 'violation'], 'failed'],
  [['provider', 'author'], 'failed'],
  [['provider', 'late-call'], 'failed'],
])('a run with the findings %j has %s', (kinds, outcome) => {
  expect(outcomeOf({ findings: findingsOf(kinds) })).toBe(outcome);
});

test.each([
  ['✓✓✓', 1, 'passed'],
  ['✓✗✓', 1, 'failed'],
  ['✓✗✓', 2 / 3, 'passed'],
  ['✓✗✓', 0.67, 'failed'],
  ['✓✓✓✓✓✓✓✗✗✗', 0.1 * 7, 'passed'],
  ['✗✗', 0, 'passed'],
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
