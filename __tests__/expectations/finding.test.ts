import { fromMessage, fromFailure, sideBySide } from '../../src/core/expectations/finding';
import type { Violation } from '../../src/core/world/types';

const violation: Violation = { kind: 'rule', rule: 'never pay', message: 'pay is forbidden', call: 2, tool: 'pay' };

// The kind decides whether minPassRate can forgive the run.
test.each<[Parameters<typeof fromFailure>[0], object]>([
  [violation, { kind: 'violation', text: 'pay is forbidden', calls: [2] }],
  [
    { ...violation, kind: 'invariant' },
    { kind: 'violation', text: 'pay is forbidden', calls: [2] },
  ],
  [
    { kind: 'predicate-mistake', message: 'it threw', call: 1 },
    { kind: 'author', text: 'it threw', calls: [1] },
  ],
  [
    { kind: 'tool-mistake', message: 'it wrote', call: 1 },
    { kind: 'author', text: 'it wrote', calls: [1] },
  ],
  [
    { kind: 'late', name: 'pay', args: {}, violations: [violation] },
    {
      kind: 'late-call',
      text: 'pay {} was called after the end, and was refused',
      details: ['pay is forbidden', expect.stringContaining('Await every call')],
      calls: [],
    },
  ],
])('the finding for what a world reports: %#', (failure, finding) => {
  expect(fromFailure(failure)).toEqual(finding);
});

test('a message becomes a text and details, without its blank lines', () => {
  expect(fromMessage('crash', 'one\r\n \ntwo\nthree')).toEqual({
    kind: 'crash',
    text: 'one',
    details: ['two', 'three'],
    calls: [],
  });
  expect(fromMessage('crash', '')).toEqual({ kind: 'crash', text: '', calls: [] });
});

test('an absent side is shown as nothing', () => {
  expect(sideBySide(undefined, 'a')).toEqual({ expected: 'nothing', actual: '"a"' });
});
