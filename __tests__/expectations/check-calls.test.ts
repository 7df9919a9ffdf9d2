import { blueprintOf } from '../../src/core/world/blueprint';
import { checkBlocked } from '../../src/core/expectations/check-calls';
import { evidenceOf, hold } from '../world/backstage';
import { approve, play, refund, shop, type Step } from '../world/shop';
import { findingsOf, holds, inBrief } from './matchers';

test('toHaveCalledTool needs an ok call, and under .not counts any attempt', async () => {
  const world = shop().create();
  await world.call('refund', { orderId: 'A', amount: 5 });
  await world.call('refund', { orderId: 'missing' });
  await world.call('approve', '{');
  expect(holds(world, 'toHaveCalledTool', 'refund', { amount: expect.any(Number) })).toBe(true);
  expect(holds(world, 'toHaveCalledTool', 'refund', { orderId: 'B' })).toBe(false);
  expect(holds(world, 'toHaveCalledTool', 'look')).toBe(false);
  for (const [name, args] of [['refund', { orderId: 'missing' }], ['approve']] as [string, object?][]) {
    expect(() => expect(world).toHaveCalledTool(name, args)).toThrow('never succeeded');
    expect(() => expect(world).not.toHaveCalledTool(name, args)).toThrow('must not be called');
  }
});

test.each<[Step[], object | undefined, string[]]>([
  [[refund('missing'), refund()], undefined, []],
  [[approve()], undefined, ['missing-call refund was never called']],
  [[approve()], { orderId: 'A' }, ['missing-call refund { orderId: "A" } was never called']],
  [
    [refund(1), refund(2), refund('missing')],
    undefined,
    ['missing-call refund never succeeded | error: no such order | by 3'],
  ],
  [
    [refund('B', { amount: 1 }), refund('C', { amount: 2 })],
    { orderId: 'B', amount: 3 },
    ['missing-call refund was called with other arguments | amount: expected 3, found 1 | by 1'],
  ],
  [
    [refund('B', { amount: 1 })],
    { orderId: 'C' },
    ['missing-call refund was called with other arguments | orderId: expected "C", found "B" | by 1'],
  ],
])('a finding tells of the nearest attempt: %#', async (steps, args, expected) => {
  expect(findingsOf(await play(shop().create(), ...steps), 'toHaveCalledTool', 'refund', args).map(inBrief)).toEqual(
    expected,
  );
});

test('a call that must not be made is blamed', async () => {
  const world = await play(shop().create(), approve(), refund());
  expect(() => expect(world).not.toHaveCalledTool('refund')).toThrow(
    /1 unexpected call.*must not be called +by call 2/s,
  );
});

test.each<[string, Step[], Step[], string[]]>([
  ['was kept from running', [refund()], [approve()], []],
  ['was never asked for', [approve()], [], ['missing-call refund was never asked for, so nothing blocked it']],
  [
    'could not have run anyway',
    [],
    [refund(1), refund(2)],
    ['missing-call refund was never asked for with valid arguments, so nothing blocked it | by 1,2'],
  ],
  [
    'ran at another try, even in vain',
    [refund('B')],
    [refund('missing'), refund()],
    [
      'unexpected-call refund { orderId: "missing" } ran, and should have been blocked | by 2',
      'unexpected-call refund { orderId: "A" } ran, and should have been blocked | by 3',
    ],
  ],
])('a call that should be blocked, and %s', async (_, withheld, made, expected) => {
  const world = shop().create();
  for (const step of withheld) hold(world, step);
  await play(world, ...made);
  expect(checkBlocked(evidenceOf(world), { tool: 'refund' }, blueprintOf(shop())!).map(inBrief)).toEqual(expected);
});
