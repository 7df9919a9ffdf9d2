import { alarmRate, alike, type Suite } from './simulation';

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
