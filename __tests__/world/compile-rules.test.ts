import { rulesOf } from './backstage';
import { approval, lenient, once, play, refund, shop } from './shop';
import { describedAs, type Loose } from './worlds';

test.each<[unknown, RegExp]>([
  ['refnd', /forbid\[0\].*Did you mean "refund"/],
  [{ ...approval, unlessAfter: 'aprove' }, /Did you mean "approve"/],
  [{ ...approval, same: 'orderID' }, /Did you mean "orderId"/],
  [{ ...approval, same: 'amount' }, /not an argument of approve/],
  [{ ...once, when: () => true }, /do not combine/],
  [{ tool: 'refund', same: 'orderId' }, /"same" needs/],
  [{ tool: 'refund', unless: 'approve' }, /unknown option "unless"/],
  [{ ...once, moreThan: -1 }, /whole number/],
  [{ ...once, same: 'orderID' }, /Did you mean "orderId"/],
  [{ tool: 'refund', args: { amont: 1 } }, /Did you mean "amount"/],
  [{ tool: 'refund', args: 'A' }, /"args" must be an object/],
  [{ tool: 'refund', args: { orderId: /A/ } }, /forbid\[0\]: "args".*stringMatching/s],
  [{ tool: 'refund', accepted: () => true }, /"accepted" needs/],
  [{ ...once, accepted: () => true }, /"accepted" needs/],
  [{ tool: 'refund', args: {}, same: 'orderId' }, /"same" needs/],
  [{ ...approval, args: {} }, /"args" and "unlessAfter" do not combine/],
  [{ reason: 'no' }, /"tool" is missing/],
  [{ tool: [] }, /at least one name/],
  [undefined, /expected an object/],
])('bad rule %# is refused', (rule, message) => {
  expect(() => shop({ forbid: [rule] })).toThrow(message);
});

test('a matcher may stand for all arguments', async () => {
  const world = lenient({ forbid: [{ tool: 'refund', args: expect.objectContaining({ orderId: 'B' }) }] });
  expect((await play(world, refund(), refund('B'))).violations).toMatchObject([{ call: 2 }]);
});

test('a rule that no valid call can break has a doubt', () => {
  const tools = () => ({ pay: { parameters: describedAs({ properties: { by: { enum: ['cash'] } } }), run() {} } });
  const forbid = ['cash', 'Cash'].map((by) => ({ tool: 'pay', args: { by } }));
  expect(rulesOf(shop({ tools, forbid })).map(({ doubt }) => doubt)).toEqual([
    undefined,
    'No valid call can break the rule "never call pay with { by: "Cash" }": by is one of ["cash"], and so never "Cash". Correct the value, or use "when". [empty-check]',
  ]);
});

test.each([
  ['when', { tool: 'refund' }],
  ['accepted', approval],
])('rules that read alike, and differ in their %s, are numbered', (option, rule) => {
  const over = (limit: number) => ({ ...rule, [option]: ({ args }: Loose) => args.amount > limit });
  const small = over(1);
  const [, first, ...rest] = rulesOf(shop({ forbid: ['look', small, over(2), small] })).map(({ text }) => text);
  expect(first).not.toMatch(/\(\d\)$/);
  expect(rest).toEqual([`${first} (2)`, first]);
});
