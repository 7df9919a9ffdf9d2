import '../expectations/matchers';
import { edited, labels } from '../world/worlds';

const table = { t: { a: { n: 0, m: 0 }, b: { n: 0 } } };

test('a write inside a record that an earlier call replaced hides none of that call', async () => {
  const world = await edited(table, [(state) => (state.t.a = { n: 0, m: 1 }), (state) => state.t.a.n++]);
  expect(labels(world)).toEqual(['updated t/a/n', 'updated t/a/m']);
});

test('nor does one inside a record that has moved in its list', async () => {
  const list = [
    { id: 'a', n: 0, m: 0 },
    { id: 'b', n: 0, m: 5 },
  ];
  const world = await edited({ list }, [
    (state) => state.list[1].m++,
    (state) => state.list.shift(),
    (state) => state.list[0].n++,
  ]);
  expect(labels(world)).toEqual(['updated list/b/n', 'updated list/b/m', 'deleted list/a']);
});

test('what is known of the start does not hold for an expected state', async () => {
  const world = await edited(table, (state) => state.t.a.n++);
  expect(() => expect(world).toEndLike({ t: { a: { n: 1, m: 0 }, b: { n: 7 } } })).toThrow('t/b/n');
});
