import { edited } from '../world/worlds';

test('lists too different to align lose no change', async () => {
  const before = [...Array(1500).keys()];
  const world = await edited({ t: before }, (s) => (s.t = before.map((n) => -1 - n)));
  expect(world.diff.t.updated).toHaveLength(1500);
});
