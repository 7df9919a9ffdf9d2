import { edited, labels, type Edit } from '../world/worlds';

const records = (...ids: unknown[]) => ids.map((id) => ({ id, n: 0 }));
const hundred = [...Array(100).keys()];

test.each<[string, object, Edit, string[], object?]>([
  ['a field', { a: records('x') }, (s) => s.a[0].n++, ['updated a/x/n']],
  ['a subtree', { a: {} }, (s) => (s.a.b = { c: { d: 1 } }), ['created a/b']],
  ['an empty key', { a: {} }, (s) => (s.a[''] = 1), ['created a/']],
  ['a type', { a: [] }, (s) => (s.a = {}), ['updated a']],
  ['a list that becomes a value', { a: [1] }, (s) => (s.a = 1), ['updated a']],
  ['a value that becomes a list', { a: 1 }, (s) => (s.a = [1]), ['updated a']],
  ['an object that becomes null', { a: {} }, (s) => (s.a = null), ['updated a']],
  ['the first record of an empty list', { a: [] }, (s) => s.a.push({ id: 'x' }), ['created a/x']],
  ['the last record of a list', { a: records('x') }, (s) => s.a.pop(), ['deleted a/x']],
  ['a field for a field', { a: { b: 1 } }, (s) => (s.a = { c: 1 }), ['deleted a/b', 'created a/c']],
  ['null', { a: null }, (s) => delete s.a, ['deleted a']],
  ['the first of 100 records', { a: records(...hundred) }, (s) => s.a.shift(), ['deleted a/0']],
  ['one of 100 without ids', { a: hundred.map((n) => ({ n })) }, (s) => s.a.splice(40, 1), ['deleted a/40']],
  ['pop and push', { a: records('x') }, (s) => (s.a.pop(), s.a.push({ id: 'y' })), ['created a/y', 'deleted a/x']],
  ['a sort', { a: records('x', 'y', 'z') }, (s) => s.a.reverse(), ['reordered a']],
  ['an equal copy', { a: { b: 1, c: [2] } }, (s) => (s.a = { c: [2], b: 1 }), []],
  ['a repeated id', { a: records('x') }, (s) => s.a.unshift({ id: 'x', n: 1 }), ['created a/x']],
  ['a repeated record', { a: records('x') }, (s) => s.a.push(s.a[0]), ['created a/x']],
  ['a record with no id', { a: records('x') }, (s) => (s.a.unshift({}), s.a[1].n++), ['created a/0', 'updated a/x/n']],
  [
    'declared keys',
    { a: [{ no: 7, items: [{ sku: 's', n: 0 }] }] },
    (s) => s.a[0].items[0].n++,
    ['updated a/7/items/s/n'],
    { keys: { a: 'no', 'a.*.items': 'sku' } },
  ],
  ['an ignored path', { a: 1 }, (s) => s.a++, ['updated a'], { ignore: ['a'] }],
])('%s', async (_, state, edit, expected, options = {}) => {
  expect(labels(await edited(state, edit, options))).toEqual(expected);
});

test('ids are strings and positions are numbers', async () => {
  const world = await edited({ a: records(7), b: [0] }, (s) => (s.a[0].n++, s.b[0]++));
  expect(world.changes).toEqual([
    { kind: 'updated', path: ['a', '7', 'n'], before: 0, after: 1, calls: [1] },
    { kind: 'updated', path: ['b', 0], before: 0, after: 1, calls: [1] },
  ]);
});

test('a change has only the sides that exist', async () => {
  const world = await edited({ a: null }, (s) => (delete s.a, (s.b = null)));
  expect(world.changes).toStrictEqual([
    { kind: 'deleted', path: ['a'], before: null, calls: [1] },
    { kind: 'created', path: ['b'], after: null, calls: [1] },
  ]);
});
