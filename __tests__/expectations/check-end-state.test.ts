import { edited, type Edit, type Loose } from '../world/worlds';
import { afterCalls, pay, type State, type Step } from './ledger';
import { findingsOf, holds, inBrief } from './matchers';
import { after, cancel, idle, twoReturns } from './store';

async function findings(steps: Step[], recipe: (state: State) => unknown) {
  const found = findingsOf(await afterCalls(steps), 'toEndLike', recipe);
  return found.map(({ kind, text, details = [], calls }) => [kind, text, ...details, calls]);
}

const owe =
  (...amounts: number[]) =>
  (state: State) =>
    state.ledger.push(...amounts.map((amount) => ({ to: 'a', amount })));

describe('an end state', () => {
  test('is reached by any path', async () => {
    const detour: Step[] = [['set_status', { status: 'lost' }], pay('a', 1), ['set_status', { status: 'paid' }]];
    expect(await findings(detour, owe(1))).toEqual([]);
  });

  test('may hold matchers', async () => {
    const recipe = (state: State) => state.ledger.push({ to: expect.any(String), amount: 1 });
    expect(await findings([pay('a', 1)], recipe)).toEqual([]);
    expect(await findings([pay('a', 2)], recipe)).toEqual([
      ['wrong-value', '~ ledger/0/amount  expected 1, found 2', [1]],
    ]);
  });

  test('tells wrong, unexpected and missing apart', async () => {
    const steps: Step[] = [
      ['set_status', { status: 'lost' }],
      ['write_note', { note: 'hi' }],
    ];
    expect(await findings(steps, (state) => ((state.orders[0]!.status = 'sent'), owe(1)(state)))).toEqual([
      ['wrong-value', '~ orders/B-7/status  expected "sent", found "lost"', [1]],
      ['unexpected-change', '~ note  "" → "hi"', [2]],
      ['missing-change', '+ ledger/0  { to: "a", amount: 1 }  did not happen', []],
    ]);
  });

  test('lists the wrong fields of a new record', async () => {
    const recipe = (state: State) => state.orders.push({ id: 'B-8', status: 'paid', total: 1 });
    expect(await findings([['add_order', { id: 'B-8', status: 'new', total: 2 }]], recipe)).toEqual([
      [
        'wrong-value',
        '~ orders/B-8  has other values',
        'status: expected "paid", found "new"',
        'total: expected 1, found 2',
        [1],
      ],
    ]);
  });

  test.each([
    ['missing-change', [1], [1, 2], []],
    ['unexpected-change', [1, 2], [1], [2]],
    ['wrong-value', [1, 3], [1, 2], [2]],
  ])('does not blame a call that did its part in a list without ids: %s', async (kind, paid, owed, blamed) => {
    const found = await findings(
      paid.map((amount) => pay('a', amount)),
      owe(...owed),
    );
    expect(found).toEqual([[kind, expect.any(String), blamed]]);
  });
});

test('toEndLike takes records with ids in either order, and matchers', async () => {
  const world = await after(twoReturns);
  const endsWith = (...records: object[]) => holds(world, 'toEndLike', (s: Loose) => s.returns.push(...records));
  expect(endsWith({ id: 'R2', order: 'B' }, { id: expect.any(String), order: 'A' })).toBe(true);
  expect(endsWith({ id: 'R2', order: 'B' }, { id: 'R1' })).toBe(false);
  expect(endsWith({ id: 'R2', order: 'B' }, { id: 'R2', order: 'B' })).toBe(false);
});

test('toEndLike minds where a record joined an ordered array', async () => {
  const world = await after((s) => s.queue.unshift({ id: 3 }));
  expect(holds(world, 'toEndLike', (s: Loose) => s.queue.push({ id: 3 }))).toBe(false);
});

test('an ignored record stands in for no other', async () => {
  const world = await edited({ a: [{ id: 'x' }] }, (s) => s.a.push({ id: 'tmp' }), { ignore: ['a.tmp'] });
  expect(holds(world, 'toEndLike', (s: Loose) => s.a.push({ id: 'y' }))).toBe(false);
  expect(holds(world, 'toEndLike', idle)).toBe(true);
});

const push =
  (...tags: unknown[]): Edit =>
  (s) =>
    s.tags.push(...tags);
const setZip =
  (zip: unknown): Edit =>
  (s) =>
    (s.orders[0].ship.zip = zip);
const both =
  (...edits: Edit[]): Edit =>
  (s) =>
    edits.forEach((edit) => edit(s));

test.each<[string, Edit[], Edit, string[]]>([
  [
    'a change beside ignored ones',
    [(s) => (s.log.push(1), s.orders[0].at++), cancel],
    (s) => s.log.push(2),
    ['unexpected-change ~ orders/A/status  "paid" → "off" | by 2'],
  ],
  [
    'a change beside one that a matcher allows',
    [setZip(5), cancel],
    setZip(expect.any(Number)),
    ['unexpected-change ~ orders/A/status  "paid" → "off" | by 2'],
  ],
  [
    'a change beside a record whose id is a matcher',
    [twoReturns, cancel],
    (s) => s.returns.push({ id: 'R1', order: 'A' }, { id: expect.any(String), order: 'B' }),
    ['unexpected-change ~ orders/A/status  "paid" → "off" | by 2'],
  ],
  [
    'a record in the wrong collection',
    [(s) => s.returns.push('x')],
    push('x'),
    ['unexpected-change + returns/0  "x" | by 1', 'missing-change + tags/2  "x"  did not happen'],
  ],
  [
    'a value under the wrong key',
    [(s) => (s.crm.b = 1)],
    (s) => (s.crm.a = 1),
    ['unexpected-change + crm/b  1 | by 1', 'missing-change + crm/a  1  did not happen'],
  ],
  ['a sorted queue', [(s) => s.queue.reverse()], idle, ['unexpected-change ↕ queue  ["1", "2"] → ["2", "1"] | by 1']],
  [
    'one wrong field of a new record',
    [(s) => s.returns.push({ id: 'R', n: 1 })],
    (s) => s.returns.push({ id: 'R', n: 2 }),
    ['wrong-value ~ returns/R/n  expected 2, found 1 | by 1'],
  ],
  [
    'a wrong field beside one that is right',
    [cancel, setZip(5)],
    both(cancel, setZip(6)),
    ['wrong-value ~ orders/A/ship/zip  expected 6, found 5 | by 2'],
  ],
  [
    'a list of another length',
    [push('x'), push('y'), push('z')],
    push('x', 'w'),
    ['wrong-value ~ tags  has other values | 3: expected "w", found "y" | 4: expected nothing, found "z" | by 2,3'],
  ],
  [
    'a record that joined a queue at the wrong end',
    [(s) => s.queue.unshift({ id: 3 })],
    (s) => s.queue.push({ id: 3 }),
    [expect.stringMatching(/^wrong-value ~ queue {2}has other values .* by 1$/)],
  ],
  [
    'a change beside a record whose id is a matcher, among records with ids',
    [(s) => s.orders.push({ id: 'C' }), (s) => s.balance--],
    (s) => s.orders.push({ id: expect.any(String) }),
    ['unexpected-change ~ balance  100 → 99 | by 2'],
  ],
  [
    'a missing record beside ignored changes',
    [(s) => s.orders[0].at++],
    (s) => (s.orders[1].at++, s.orders.push({ n: 1 })),
    ['missing-change + orders/2  { n: 1 }  did not happen'],
  ],
  [
    'a list that is right in part, from calls out of order',
    [push('x'), (s) => (s.tags[0] = 'y'), push('z')],
    push('w', 'z'),
    ['wrong-value ~ tags  has other values | 0: expected "a", found "y" | 2: expected "w", found "x" | by 1,2'],
  ],
  [
    'a value in place of a list',
    [(s) => (s.tags = 'abc')],
    push('c', 'd'),
    ['wrong-value ~ tags  expected ["a", "b", "c", "d"], found "abc" | by 1'],
  ],
])('the findings for %s', async (_, edits, recipe, expected) => {
  expect(findingsOf(await after(edits), 'toEndLike', recipe).map(inBrief)).toEqual(expected);
});

test('a state that differs always has a finding, even where the differences seem to excuse one another', async () => {
  const world = await edited({ a: [] }, (s) => s.a.push(1, 2));
  const found = findingsOf(world, 'toEndLike', { a: [2, 1] });
  expect(found).toMatchObject([{ kind: 'wrong-value', calls: [1] }]);
});

test('a whole state may hold matchers, and nothing else that is not JSON', async () => {
  const world = await edited({ a: 1 }, idle);
  expect(holds(world, 'toEndLike', { a: expect.any(Number) })).toBe(true);
  expect(() => expect(world).toEndLike({ a: new Date(0) })).toThrow('toEndLike: the expected state');
});

test('only the first 200 mismatches are explained', async () => {
  const world = await edited({}, (s) => Object.assign(s, Array(300).fill(1)));
  expect(findingsOf(world, 'toEndLike', {})).toHaveLength(200);
});
