import { measureCoverage } from '../../src/report/results/coverage';
import { formatTrace } from '../../src/report/trace';
import { call, PASSED, scenario } from '../page/fixtures';

test.each<[Parameters<typeof call>[2], string]>([
  [{ unknown: 'ran', result: undefined }, 'not known whether it ran'],
  [{ unknown: 'outcome', result: 'Sorry' }, 'not known how it ended; → "Sorry"'],
  [{ unknown: 'ran', status: 'invalid', error: 'No id' }, 'not known whether it ran; probably invalid: No id'],
  [{ status: 'error', error: 'Down' }, 'error: Down'],
])('the trace shows a call with %j as "%s"', (facts, words) => {
  expect(formatTrace([call(1, 'pay', { args: {}, ...facts })], new Set(), 5)).toEqual([`  1 pay  {}  ${words}`]);
});

test('coverage counts a tool as called, or as failed, only where that is known', () => {
  const calls = [
    call(1, 'ban', { unknown: 'ran' }),
    call(2, 'refund', { unknown: 'outcome', status: 'error' }),
    call(3, 'get_order', { status: 'error' }),
  ];
  expect(measureCoverage([scenario('a', '', { runs: [{ ...PASSED, number: 1, calls }] })])).toMatchObject([
    { toolsNeverCalled: ['ban'], toolsNeverFailed: ['refund'] },
  ]);
});
