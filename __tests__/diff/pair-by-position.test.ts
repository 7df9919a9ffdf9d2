import { edited, labels } from '../world/worlds';

const line = (sku: string, n = 1) => ({ sku, n, of: sku });
const [p, q, r] = [line('p', 1), line('q', 2), line('r', 3)];

test.each<[string, unknown[], unknown[], string[]]>([
  ['an insertion', [1, 3], [1, 2, 3], ['created t/1']],
  ['one more of the same', [1, 1], [1, 1, 1], ['created t/2']],
  ['one fewer of the same', [1, 1], [1], ['deleted t/1']],
  ['an insertion that repeats the start', [1, 2], [1, 3, 1, 2], ['created t/1', 'created t/2']],
  [
    'an insertion before an edit, after other changes',
    [1, 2, q],
    [9, 2, p, line('q', 9)],
    ['updated t/0', 'created t/2', 'updated t/2/n'],
  ],
  ['a replaced value', [1, 2, 3], [1, 9, 3], ['updated t/1']],
  ['changes far apart', [1, 2, 3, 4, 5], [2, 3, 9, 4], ['deleted t/0', 'created t/2', 'deleted t/4']],
  ['two values for one', [0, 1], [0, 8, 9], ['updated t/1', 'created t/2']],
  ['one value for two', [0, 1, 2], [0, 9], ['updated t/1', 'deleted t/2']],
  ['an edited record', [p, q], [p, line('q', 9)], ['updated t/1/n']],
  ['a removal before an edit', [p, q], [line('q', 9)], ['deleted t/0', 'updated t/1/n']],
  ['a removal after an edit', [p, q], [line('p', 9)], ['updated t/0/n', 'deleted t/1']],
  ['an insertion before an edit', [q], [p, line('q', 9)], ['created t/0', 'updated t/0/n']],
  ['an insertion after an edit', [p], [line('p', 9), q], ['updated t/0/n', 'created t/1']],
  [
    'edits alone, though a neighbour is more alike',
    [line('p'), line('q')],
    [
      { ...line('q'), x: 1 },
      { ...line('p'), x: 1 },
    ],
    ['updated t/0/sku', 'updated t/0/of', 'created t/0/x', 'updated t/1/sku', 'updated t/1/of', 'created t/1/x'],
  ],
  [
    'an edit, a removal and an edit',
    [p, q, r],
    [line('p', 8), line('r', 9)],
    ['updated t/0/n', 'deleted t/1', 'updated t/2/n'],
  ],
  ['a record with nothing in common', [p], [q], ['deleted t/0', 'created t/0']],
  ['a record of one field', [{ n: 1 }], [{ n: 2 }], ['updated t/0/n']],
  ['a record in place of null', [null], [p], ['updated t/0']],
  ['null in place of a record', [p], [null], ['updated t/0']],
])('%s', async (_, before, after, expected) => {
  expect(labels(await edited({ t: before }, (s) => (s.t = after)))).toEqual(expected);
});
