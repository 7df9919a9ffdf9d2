import { checkEndState, expectedEndState } from '../../src/expectations/check-end-state';
import { fieldDifferences, formatDifference } from '../../src/expectations/field-differences';
import { missedReferenceCalls, playReference } from '../../src/expectations/reference-calls';
import { defineWorld } from '../../src/world/define-world';
import { requireEngine } from '../../src/world/expose';

const state = { orders: [{ id: 'B-7', status: 'paid', total: 40 }], ledger: [] as object[], note: '' };
type State = typeof state;
type Step = [name: string, args: object];

const shop = defineWorld({
  state,
  tools: (tool) => ({
    set_status: tool({ run: ({ status }: { status: string }, { state }) => void (state.orders[0]!.status = status) }),
    add_order: tool({ run: (order: State['orders'][number], { state }) => state.orders.push(order) }),
    write_note: tool({ run: ({ note }: { note: string }, { state }) => void (state.note = note) }),
    pay: tool({
      run: ({ to, amount }: { to: string; amount: number }, { state }) => {
        if (amount > 100) throw new Error('over the limit');
        state.ledger.push({ to, amount });
      },
    }),
  }),
});

async function after(steps: Step[]) {
  const world = shop.create();
  for (const [name, args] of steps) await world.call(name, args);
  return requireEngine('test', world);
}

async function findings(steps: Step[], recipe: (state: State) => unknown) {
  const engine = await after(steps);
  const found = checkEndState(engine, expectedEndState('test', engine.blueprint.start, recipe));
  return found.map(({ kind, text, details = [], calls }) => [kind, text, ...details, calls]);
}

async function notes(reference: Step[], steps: Step[]) {
  const engine = await after(steps);
  const calls = reference.map(([name, args]) => ({ name, args }));
  return missedReferenceCalls(await playReference('endsLike', engine.blueprint, calls), engine.calls);
}

const pay = (to: string, amount: number): Step => ['pay', { to, amount }];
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

describe('reference calls', () => {
  test('must succeed', async () => {
    await expect(notes([pay('a', 101)], [])).rejects.toThrow(/endsLike\[0\].*pay.*over the limit/);
  });

  test('are made by other arguments with the same effect', async () => {
    expect(await notes([pay('a', 1)], [['pay', { to: 'a', amount: 1, memo: 'rent' }]])).toEqual([]);
  });

  test('are not made by an effect that differs only at the end of a long value', async () => {
    const note = (end: string): Step => ['write_note', { note: 'x'.repeat(6000) + end, by: 'agent' }];
    expect(await notes([note('A')], [note('B')])).toEqual([
      expect.stringMatching(/note: expected "…x+A", found "…x+B"/),
    ]);
  });

  test('are not compared with a call that has no argument in common', async () => {
    expect(await notes([pay('a', 1)], [pay('b', 2)])).toEqual([
      'Reference call never made: pay { to: "a", amount: 1 }',
    ]);
  });

  test('give a near miss to the reference call that it is nearest to', async () => {
    const order = (id: string, total: number): Step => ['add_order', { id, status: 'new', total }];
    expect(await notes([order('C', 1), order('D', 2)], [order('D', 3)])).toEqual([
      'Reference call never made: add_order { id: "C", status: "new", total: 1 }',
      'Call 1, add_order, differs from the reference call:\n  total: expected 2, found 3',
    ]);
  });

  test('say why an attempt changed nothing', async () => {
    expect(await notes([pay('a', 1)], [pay('a', 101)])).toEqual([
      'Call 1, pay, changed nothing ("over the limit") and differs from the reference call:\n  amount: expected 1, found 101',
    ]);
  });

  test('are counted where there are too many to explain', async () => {
    const found = await notes(
      Array.from({ length: 25 }, (_, index) => pay('a', index)),
      [],
    );
    expect(found.slice(20)).toEqual(['… and 5 more reference calls']);
  });
});

describe('field differences', () => {
  test('come in reading order', () => {
    const found = fieldDifferences({ z: [{ b: 1, a: 1 }, 1], y: 1 }, { z: [{ b: 2, a: 2 }, 2], y: 2 }, {});
    expect(found.map(({ path }) => path.join('/'))).toEqual(['z/0/b', 'z/0/a', 'z/1', 'y']);
  });

  test('show short lists whole, and long ones where they part', () => {
    const long = Array.from({ length: 50 }, (_, index) => index);
    const format = (expected: number[], actual: number[]) => formatDifference({ path: ['ids'], expected, actual });
    expect(format([1], [1, 2])).toBe('ids: expected [1], found [1, 2]');
    expect(format(long, [...long, 7])).toBe('ids: expected 50 items, found 51; item 50: expected nothing, found 7');
    expect(format(long, long.toSpliced(40, 1))).toBe(
      'ids: expected 50 items, found 49; item 40: expected 40, found 41',
    );
  });
});
