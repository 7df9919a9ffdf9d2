import { edited, labels, type Edit } from './shop';

const records = (...ids: unknown[]) => ids.map((id) => ({ id, n: 0 }));
const hundred = [...Array(100).keys()];

test.each<[string, object, Edit, string[], object?]>([
  ['a field', { a: records('x') }, (s) => s.a[0].n++, ['updated a/x/n']],
  ['a subtree', { a: {} }, (s) => (s.a.b = { c: { d: 1 } }), ['created a/b']],
  ['an empty key', { a: {} }, (s) => (s.a[''] = 1), ['created a/']],
  ['a type', { a: [] }, (s) => (s.a = {}), ['updated a']],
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

test('a value changed back is no change, and the others name their calls', async () => {
  const twin: Edit = (s) => s.list.push({ id: 'x' });
  const world = await edited({ a: 0, b: 0, list: [] }, [(s) => (s.a++, s.b++), (s) => s.a--, (s) => s.b++, twin, twin]);
  expect(labels(world)).toEqual(['updated b', 'created list/x', 'created list/x']);
  expect(world.changes).toMatchObject([{ calls: [1, 3] }, { calls: [4] }, { calls: [5] }]);
});

test('diff gives whole records, and empty lists where nothing happened', async () => {
  const world = await edited({ a: records('x', 'y'), map: { k: { n: 0 } }, idle: [] }, (s) => {
    s.a = [{ id: 'x', n: 1 }, ...records('z')];
    s.map.k.n++;
  });
  expect(world.diff).toEqual({
    a: {
      created: records('z'),
      deleted: records('y'),
      updated: [{ id: 'x', before: { id: 'x', n: 0 }, after: { id: 'x', n: 1 } }],
    },
    map: { created: [], deleted: [], updated: [{ id: 'k', before: { n: 0 }, after: { n: 1 } }] },
    idle: { created: [], deleted: [], updated: [] },
  });
});

test('a record that got its id in a later call names both calls', async () => {
  const world = await edited({ a: [] }, [(s) => s.a.push({}), (s) => (s.a[0].id = 'x')]);
  expect(world.changes).toMatchObject([{ kind: 'created', path: ['a', 'x'], calls: [1, 2] }]);
});
