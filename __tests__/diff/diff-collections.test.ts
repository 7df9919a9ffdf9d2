import { edited, type Edit } from '../world/worlds';

const records = (...ids: unknown[]) => ids.map((id) => ({ id, n: 0 }));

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

test.each<[string, object, Edit, object]>([
  ['a single value', { a: 1 }, (s) => s.a++, { updated: [{ id: 'a', before: 1, after: 2 }] }],
  ['a single value that stays', { a: 1 }, () => {}, {}],
  ['a new single value', {}, (s) => (s.a = 1), { created: [1] }],
  ['a key that never has a value', { a: undefined }, () => {}, {}],
  ['a new list', {}, (s) => (s.a = [1, 2]), { created: [1, 2] }],
  ['a list in place of null', { a: null }, (s) => (s.a = [1]), { created: [1] }],
  ['a removed object of records', { a: { k: { n: 0 } } }, (s) => delete s.a, { deleted: [{ n: 0 }] }],
  ['a record that is changed back', { a: { k: { n: 0 } } }, (s) => (s.a.k = { n: 0 }), {}],
])('%s', async (_, state, edit, expected) => {
  expect((await edited(state, edit)).diff).toStrictEqual({ a: { created: [], deleted: [], updated: [], ...expected } });
});

test('records go by their declared key', async () => {
  const world = await edited({ a: [{ no: 7, n: 0 }] }, (s) => s.a[0].n++, { keys: { a: 'no' } });
  expect(world.diff.a.updated).toMatchObject([{ id: '7' }]);
});
