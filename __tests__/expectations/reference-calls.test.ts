import { missedReferenceCalls, playReference } from '../../src/core/expectations/reference-calls';
import { blueprintOf } from '../../src/core/world/blueprint';
import { shop } from '../world/shop';
import type { Loose } from '../world/worlds';
import { afterCalls, pay, shop as ledger, type Step } from './ledger';

const referenceOf = (definition: unknown, ...calls: unknown[]) =>
  playReference('endsLike', blueprintOf(definition)!, calls);

async function notes(reference: Step[], steps: Step[]) {
  const calls = reference.map(([name, args]) => ({ name, args }));
  return missedReferenceCalls(await referenceOf(ledger, ...calls), (await afterCalls(steps)).calls);
}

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

test('reference calls give an end state, and are held to no rule', async () => {
  const when = jest.fn(() => true);
  const definition = shop({ forbid: [{ tool: 'refund', when }] });
  const reference = await referenceOf(definition, { name: 'look' }, { name: 'refund', args: { orderId: 'A' } });
  expect(reference).toMatchObject({ state: { balance: 90 }, writes: [{ name: 'refund' }] });
  expect(when).not.toHaveBeenCalled();
});

test.each([
  [{ args: {} }, 'endsLike[0]: "name" is missing'],
  [{ name: 'look', arguments: {} }, 'endsLike[0]: unknown option "arguments"'],
])('the reference call %j is refused', async (call, message) => {
  await expect(referenceOf(shop(), call)).rejects.toThrow(message);
});

const status = (value: string, more = {}): Step => ['set_status', { status: value, ...more }];
const order = (more: Loose): Step => ['add_order', { id: 'C', status: 'new', total: 1, ...more }];
const differs = (call: number, ...lines: string[]) =>
  [`Call ${call}, add_order, differs from the reference call:`, ...lines].join('\n  ');

test.each<[string, Step[], Step[], string[]]>([
  ['the same call with another effect', [pay('a', 1)], [pay('b', 2), pay('a', 1)], []],
  [
    'a call that made another reference call',
    [pay('a', 1), pay('a', 2)],
    [pay('a', 1)],
    ['Reference call never made: pay { to: "a", amount: 2 }'],
  ],
  [
    'another tool with the same arguments',
    [status('x', { note: 'x' })],
    [['write_note', { status: 'x', note: 'x' }]],
    ['Reference call never made: set_status { status: "x", note: "x" }'],
  ],
  [
    'the same call in vain',
    [status('x'), status('paid')],
    [status('paid')],
    [
      'Reference call never made: set_status { status: "x" }',
      'Call 1, set_status, equals the reference call, but changed nothing',
    ],
  ],
  [
    'the attempt that wrote',
    [pay('a', 1)],
    [pay('a', 2), pay('a', 101)],
    ['Call 1, pay, differs from the reference call:\n  amount: expected 1, found 2'],
  ],
  [
    'the attempt with fewer differences',
    [order({})],
    [order({ total: 2 }), order({ total: 2, status: 'x' })],
    [differs(1, 'total: expected 1, found 2')],
  ],
  [
    'the later of two attempts',
    [order({})],
    [order({ total: 2 }), order({ total: 3 })],
    [differs(2, 'total: expected 1, found 3')],
  ],
  [
    'outer differences first, and no more than six lines',
    [order({ list: [1, 1, 1, 1, 1, 1], z: 1 })],
    [order({ list: [2, 2, 2, 2, 2, 2], z: 2 })],
    [
      differs(
        1,
        'z: expected 1, found 2',
        ...[0, 1, 2, 3].map((at) => `list/${at}: expected 1, found 2`),
        '… and 2 more',
      ),
    ],
  ],
  [
    'two near misses',
    [order({}), order({ id: 'D' })],
    [order({ total: 2 }), order({ id: 'D', total: 3 })],
    [differs(1, 'total: expected 1, found 2'), differs(2, 'total: expected 1, found 3')],
  ],
])('the notes on %s', async (_, reference, steps, expected) => {
  expect(await notes(reference, steps)).toEqual(expected);
});
