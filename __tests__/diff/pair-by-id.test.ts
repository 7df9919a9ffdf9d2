import { edited, labels } from '../world/worlds';

/** `a1 b -2` is `{ id: 'a', n: 1 }`, `{ id: 'b', n: 0 }` and a record with no id. */
const rows = (text: string) =>
  text.split(' ').map(([id, n = 0]) => (id === '-' ? { n: Number(n) } : { id, n: Number(n) }));

/** The records that stay as they were are the same objects, as after a tool's edit. */
function turning(before: string, after: string) {
  return edited({ t: rows(before) }, (s) => {
    const old = new Map(before.split(' ').map((text, at) => [text, s.t[at]]));
    s.t = after.split(' ').map((text) => old.get(text) ?? rows(text)[0]);
  });
}

test.each([
  ['a b c', 'a b1 c', ['updated t/b/n']],
  ['a b c', 'a c', ['deleted t/b']],
  ['a c', 'a b c', ['created t/b']],
  ['a b c', 'a1 x b c1', ['updated t/a/n', 'created t/x', 'updated t/c/n']],
  ['a b', 'b a', ['reordered t']],
  ['a b c', 'c a b', ['reordered t']],
  ['a b c d', 'b a c d1', ['updated t/d/n', 'reordered t']],
  ['a b', 'b x a', ['created t/x', 'reordered t']],
  ['a b', 'b1 a1', ['updated t/b/n', 'updated t/a/n', 'reordered t']],
  ['a1 a2', 'a2', ['deleted t/a']],
  ['a1 a2 b', 'a3 a2 b1', ['updated t/a/n', 'updated t/b/n']],
  ['b a1 a2 c', 'b1 a2 c1', ['updated t/b/n', 'updated t/c/n', 'deleted t/a']],
  ['a b', 'a -1 b', ['created t/1']],
  ['a b', 'a b1 -1', ['updated t/b/n', 'created t/2']],
])('%s becomes %s', async (before, after, expected) => {
  expect(labels(await turning(before, after))).toEqual(expected);
});

test('records with one id pair up in order', async () => {
  expect((await turning('a1 a2', 'a3 a4')).changes).toMatchObject([
    { before: 1, after: 3 },
    { before: 2, after: 4 },
  ]);
});

test('a reordering lists the ids in both orders', async () => {
  expect((await turning('a b', 'b a -1')).changes.at(-1)).toMatchObject({
    before: ['a', 'b'],
    after: ['b', 'a', null],
  });
});

test('a record with no id is never taken for another', async () => {
  const world = await edited({ t: rows('a') }, [(s) => s.t.push({ n: 1 }), (s) => (s.t[1] = { n: 2 })]);
  expect(world.calls[1].changes).toMatchObject([
    { kind: 'created', path: ['t', 1], after: { n: 2 } },
    { kind: 'deleted', path: ['t', 1], before: { n: 1 } },
  ]);
});
