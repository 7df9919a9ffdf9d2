import { holds } from '../expectations/matchers';
import { edited, labels } from '../world/worlds';

test.each([5, 101])('the changes in a table of %d come in its order, with new records last', async (length) => {
  const t = Object.fromEntries(Array.from({ length }, (_, at) => [`k${at}`, 0]));
  const world = await edited({ t }, [
    (s) => ((s.t.z = 1), s.t.k3++, s.t.k4++, (s.t.gone = 1)),
    (s) => ((s.t.a = 1), delete s.t.k1, s.t.k4--, delete s.t.gone),
  ]);
  expect(labels(world)).toEqual(['deleted t/k1', 'updated t/k3', 'created t/z', 'created t/a']);
});

test('one new record in a wide table is one change', async () => {
  const t = Object.fromEntries(Array.from({ length: 101 }, (_, at) => [`k${at}`, 0]));
  expect(labels(await edited({ t }, (s) => (s.t.z = 1)))).toEqual(['created t/z']);
});

test.each([5, 101])('a table of %d gains no record by one that came and went, or by an update', async (length) => {
  const t = Object.fromEntries(Array.from({ length }, (_, at) => [`k${at}`, 0]));
  const world = await edited({ t, idle: {} }, [(s) => ((s.t.gone = 1), s.t.k0++), (s) => delete s.t.gone]);
  const gained = (table: string) => holds(world, 'toHaveChanged', { [table]: { created: expect.anything() } });
  expect([gained('t'), gained('idle')]).toEqual([false, false]);
});
