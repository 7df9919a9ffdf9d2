import { requireEngine } from '../../src/world/expose';
import { shop, type Loose } from './shop';

type Step = [name: string, args?: unknown];
const refund = (orderId: unknown = 'A', more = {}): Step => ['refund', { orderId, ...more }];
const approve = (orderId = 'A', more = {}): Step => ['approve', { orderId, ...more }];
const lenient = (options: object) => shop(options).create(undefined, { enforce: false });
const culprits = (world: Loose) => world.violations.map(({ call }: Loose) => call);

const approval = { tool: 'refund', unlessAfter: 'approve', same: 'orderId' };
const accepted = { ...approval, accepted: (call: Loose) => call.result.approved };
const large = { tool: 'refund', when: ({ args }: Loose) => args.amount >= 10 };
const once = { tool: 'refund', moreThan: 1 };

test.each<[string, unknown, Step[], number[]]>([
  [
    'a name: ok, thrown, invalid',
    'refund',
    [approve(), refund(), refund('missing'), refund(1), ['refund', '{']],
    [2, 3, 4, 5],
  ],
  ['a list', { tool: ['refund', 'look'] }, [['look'], approve(), refund()], [1, 3]],
  ['when: validated arguments only', large, [refund('A', { amount: 1 }), refund(), refund(1, { amount: 50 })], [2]],
  [
    'when: the state before',
    { tool: 'refund', when: ({ state }: Loose) => state.balance < 100 },
    [refund(), refund()],
    [2],
  ],
  [
    'when: earlier calls',
    { tool: 'refund', when: ({ calls }: Loose) => calls.length === 0 },
    [refund(), refund()],
    [1],
  ],
  ['args', { tool: 'refund', args: { orderId: 'B' } }, [refund(), refund('B'), refund('B', { amount: 'x' })], [2, 3]],
  ['args: coerced', { tool: 'refund', args: { amount: 10 } }, [refund(), refund('A', { amount: '10' })], [1, 2]],
  [
    'args: a matcher',
    { tool: 'refund', args: { orderId: expect.stringMatching(/^B/) } },
    [refund(), refund('B1')],
    [2],
  ],
  ['approved', approval, [approve(), refund()], []],
  ['approved for another', approval, [approve('B'), refund()], [2]],
  ['approved too late', approval, [refund(), approve()], [1]],
  ['the approval threw', approval, [approve('A', { crash: true }), refund()], [2]],
  ['the approval was invalid', approval, [approve('A', { deny: 1 }), refund()], [2]],
  ['unapproved and invalid', approval, [refund(1)], [1]],
  ['denied, then accepted', accepted, [approve('A', { deny: true }), refund(), approve(), refund()], [2]],
  ['moreThan: thrown counts, invalid does not', once, [refund(1), refund('missing'), refund(), refund(1)], [3]],
  [
    'moreThan: same',
    { ...once, same: ['orderId', 'amount'] },
    [refund(), refund('B'), refund('A', { amount: '10' })],
    [3],
  ],
  ['moreThan: a list shares one count', { ...once, tool: ['refund', 'approve'] }, [approve(), refund()], [2]],
])('%s', async (_, rule, steps, expected) => {
  const world = lenient({ forbid: [rule] });
  for (const step of steps) await world.call(...step);
  expect(culprits(world)).toEqual(expected);
});

test('an approval whose result the agent did not have allows nothing', async () => {
  const world = lenient({ forbid: [approval] });
  await Promise.all([world.call(...approve()), world.call(...refund())]);
  expect(world.violations).toMatchObject([{ call: 2, message: expect.stringContaining('had not returned yet') }]);
});

test.each([['idd'], ['id', 'amont']])('with no schema, a misspelt name in same allows nothing: %s', async (...same) => {
  const tools = () => ({ approve: { run() {} }, refund: { run() {} } });
  const world = lenient({ tools, forbid: [{ ...approval, same }] });
  await world.call('approve', { id: 1, amount: 1 });
  await world.call('refund', { id: 1, amount: 2 });
  expect(culprits(world)).toEqual([2]);
});

test('a forbidden call still runs, and its message has the reason', async () => {
  const world = lenient({ forbid: [{ tool: 'refund', reason: 'ask first' }] });
  await world.call(...refund());
  expect(world.state.balance).toBe(90);
  expect(world.violations).toMatchObject([
    { kind: 'rule', tool: 'refund', message: expect.stringContaining('ask first') },
  ]);
});

test('each break of an invariant is a violation, repaired or not', async () => {
  const world = lenient({ invariants: { solvent: (state: Loose) => state.balance >= 0 } });
  for (const amount of [50, 60, 1, -100, 200]) await world.call(...refund('A', { amount }));
  expect(world.violations).toMatchObject([2, 5].map((call) => ({ kind: 'invariant', rule: 'solvent', call })));
});

test.each<[unknown, RegExp]>([
  [() => false, /starting state already breaks/],
  [async () => true, /returned a promise/],
  [(state: Loose) => state.no.such, /"sane" threw/],
])('invariant %# is the author’s error', (sane, message) => {
  expect(() => lenient({ invariants: { sane } })).toThrow(message);
});

test.each<[unknown, RegExp]>([
  ['refnd', /forbid\[0\].*Did you mean "refund"/],
  [{ ...approval, unlessAfter: 'aprove' }, /Did you mean "approve"/],
  [{ ...approval, same: 'orderID' }, /Did you mean "orderId"/],
  [{ ...approval, same: 'amount' }, /not an argument of approve/],
  [{ ...once, when: () => true }, /do not combine/],
  [{ tool: 'refund', same: 'orderId' }, /"same" needs/],
  [{ tool: 'refund', unless: 'approve' }, /unknown option "unless"/],
  [{ ...once, moreThan: -1 }, /whole number/],
  [{ tool: [] }, /at least one name/],
  [undefined, /expected an object/],
])('bad rule %# is refused', (rule, message) => {
  expect(() => shop({ forbid: [rule] })).toThrow(message);
});

test.each([() => JSON.parse('{'), async () => false])(
  'predicate %# gives no answer, which is reported',
  async (when) => {
    const world = lenient({ forbid: [{ tool: 'refund', when }] });
    const onTrouble = jest.fn();
    requireEngine('test', world).hooks.onTrouble = onTrouble;
    await world.call(...refund());
    expect(onTrouble.mock.calls).toMatchObject([[{ kind: 'predicate-mistake', call: 1 }]]);
  },
);

test('a predicate that lacks its return has given no answer, and one that finds nothing has said no', async () => {
  const troubleWith = async (when: unknown) => {
    const world = lenient({ forbid: [{ tool: 'refund', when }] });
    const troubles: Loose[] = [];
    requireEngine('', world).hooks.onTrouble = (trouble) =>
      troubles.push(trouble.kind === 'predicate-mistake' && trouble.message);
    await world.call(...refund());
    return troubles;
  };
  const forgetful = ({ args }: Loose) => {
    Boolean(args.amount > 0);
  };
  expect(await troubleWith(forgetful)).toEqual([expect.stringContaining('has no return')]);
  expect(await troubleWith(({ state }: Loose) => state.orders[99]?.locked)).toEqual([]);
});

test('a violation does not quote an argument that could not be read', async () => {
  const world = lenient({ forbid: [approval] });
  await world.call('refund', '{');
  expect(world.violations[0]?.message).toBe('refund needs an earlier approve with no orderId');
});
