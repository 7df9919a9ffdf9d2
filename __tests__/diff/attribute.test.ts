import type { Change } from '../../src/core/diff/change';
import { edited, labels, type Edit } from '../world/worlds';

test('a value changed back is no change, and the others name their calls', async () => {
  const twin: Edit = (s) => s.list.push({ id: 'x' });
  const world = await edited({ a: 0, b: 0, list: [] }, [(s) => (s.a++, s.b++), (s) => s.a--, (s) => s.b++, twin, twin]);
  expect(labels(world)).toEqual(['updated b', 'created list/x', 'created list/x']);
  expect(world.changes).toMatchObject([{ calls: [1, 3] }, { calls: [4] }, { calls: [5] }]);
});

test('a record that got its id in a later call names both calls', async () => {
  const world = await edited({ a: [] }, [(s) => s.a.push({}), (s) => (s.a[0].id = 'x')]);
  expect(world.changes).toMatchObject([{ kind: 'created', path: ['a', 'x'], calls: [1, 2] }]);
});

const rows = () => ({
  a: [
    { id: 'x', n: 0 },
    { id: 'y', n: 0 },
  ],
  other: 0,
});
const elsewhere: Edit = (s) => s.other++;
const push =
  (item: unknown): Edit =>
  (s) =>
    s.a.push(item);
const shift: Edit = (s) => s.a.shift();
const sort: Edit = (s) => s.a.reverse();
const editX: Edit = (s) => s.a.find(({ id }: { id: string }) => id === 'x').n++;

test.each<[string, object, Edit[], string[]]>([
  [
    'a new record and its later edit',
    rows(),
    [push({ id: 'z' }), (s) => (s.a[2].n = 1), editX],
    ['updated a/x/n by 3', 'created a/z by 1,2'],
  ],
  [
    'a field, and the calls that replaced its table',
    { a: { n: 0 } },
    [(s) => (s.a = 1), (s) => (s.a = { n: 1 })],
    ['updated a/n by 1,2'],
  ],
  ['calls at two depths, in their order', { a: { n: 0 } }, [(s) => s.a.n++, (s) => delete s.a], ['deleted a by 1,2']],
  [
    'a sort, apart from an edit',
    rows(),
    [editX, sort, push({ id: 'z' })],
    ['updated a/x/n by 1', 'created a/z by 3', 'reordered a by 2'],
  ],
  [
    'a move in two calls',
    rows(),
    [shift, (s) => s.a[0].n++, push({ id: 'x', n: 0 })],
    ['updated a/y/n by 2', 'reordered a by 1,3'],
  ],
  ['a removed table that was sorted first', rows(), [sort, (s) => delete s.a], ['deleted a by 2']],
  [
    'a record edited and then removed',
    { a: { k: { n: 0 } } },
    [(s) => s.a.k.n++, (s) => s.a.k.n--, (s) => delete s.a.k],
    ['deleted a/k by 1,2,3'],
  ],
  [
    'a record whose edits cancel out',
    { a: {} },
    [(s) => (s.a.k = { n: 0 }), (s) => s.a.k.n++, (s) => s.a.k.n--],
    ['created a/k by 1,2,3'],
  ],
  [
    'a field of a table that was removed and made again',
    { a: { n: 0 } },
    [(s) => s.a.n++, (s) => delete s.a, (s) => (s.a = { n: 2 })],
    ['updated a/n by 1,2,3'],
  ],
  [
    'an item that was edited where it had moved to',
    { a: ['p', 'q', { n: 0 }] },
    [shift, (s) => s.a[1].n++, (s) => s.a[1].n++, (s) => s.a.unshift('p')],
    ['updated a/2/n by 3'],
  ],
  [
    'a nested record that got its id late',
    { top: { a: [], b: 0 } },
    [(s) => s.top.a.push({}), (s) => s.top.b++, (s) => (s.top.a[0].id = 'x')],
    ['created top/a/x by 1,3', 'updated top/b by 2'],
  ],
  ['equal items', { a: [] }, [push(1), push(1)], ['created a/0 by 1', 'created a/1 by 2']],
  ['an item that moved up', { a: [] }, [push('p'), (s) => s.a.unshift('q')], ['created a/0 by 2', 'created a/1 by 1']],
  ['items removed from one position', { a: ['p', 'q', 'r'] }, [shift, shift], ['deleted a/0 by 1', 'deleted a/1 by 2']],
  [
    'an item edited twice',
    { a: [0, 5] },
    [(s) => s.a[0]++, (s) => s.a[1]++, (s) => s.a[0]++],
    ['updated a/0 by 1,3', 'updated a/1 by 2'],
  ],
  [
    'a new item and its later edit',
    { a: [] },
    [push({ n: 0 }), push('p'), (s) => s.a[0].n++],
    ['created a/0 by 1,3', 'created a/1 by 2'],
  ],
  [
    'a record made, removed and made again',
    { a: {} },
    [(s) => (s.a.k = 1), (s) => delete s.a.k, (s) => (s.a.k = 2)],
    ['created a/k by 3'],
  ],
  [
    'two records of one id, both edited',
    { a: [] },
    [
      push({ id: 'x' }),
      push({ id: 'x', m: 1 }),
      (s) => s.a.forEach((r: { n: number }) => (r.n = 1)),
      push({ id: 'y' }),
    ],
    ['created a/x by 1,2,3', 'created a/x by 1,2,3', 'created a/y by 4'],
  ],
  [
    'a record that got its id late',
    { a: [], other: 0 },
    [push({}), elsewhere, (s) => (s.a[0].id = 'x')],
    ['created a/x by 1,3', 'updated other by 2'],
  ],
])('blames %s', async (_, state, edits, expected) => {
  const world = await edited(state, edits);
  expect(labels(world).map((label, at) => `${label} by ${(world.changes[at] as Change).calls}`)).toEqual(expected);
});
