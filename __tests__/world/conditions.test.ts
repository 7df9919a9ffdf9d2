import * as v from 'valibot';
import { askFor, converse, rulesOf, reportsOf } from './backstage';
import { approval, approve, culprits, lenient, once, play, refund, shop, type Step } from './shop';
import { describedAs, worldWith, type Loose } from './worlds';

const accepted = { ...approval, accepted: (call: Loose) => call.result.approved };
const large = { tool: 'refund', when: ({ args }: Loose) => args.amount >= 10 };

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
  [
    'args',
    { tool: 'refund', args: { orderId: 'B' } },
    [refund(), refund('B'), refund('B', { amount: 'x' }), refund(1)],
    [2, 3],
  ],
  ['args: coerced', { tool: 'refund', args: { amount: 10 } }, [refund(), refund('A', { amount: '10' })], [1, 2]],
  [
    'args: a matcher',
    { tool: 'refund', args: { orderId: expect.stringMatching(/^B/) } },
    [refund(), refund('B1')],
    [2],
  ],
  ['approved', approval, [approve(), refund()], []],
  ['approved for another', approval, [approve('B'), refund()], [2]],
  ['approved for one of two', approval, [approve('B'), approve(), refund(), refund('C')], [4]],
  ['another tool is no approval', approval, [refund(), refund()], [1, 2]],
  ['approved, with no same', { ...approval, same: undefined }, [refund(), approve('B'), refund()], [1]],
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
  ['moreThan: other tools do not count', once, [approve(), refund(), refund()], [3]],
  ['moreThan: 0', { ...once, moreThan: 0 }, [refund()], [1]],
  ['moreThan: 2', { ...once, moreThan: 2 }, [refund(), refund(), refund(), refund()], [3, 4]],
  ['moreThan: a list shares one count', { ...once, tool: ['refund', 'approve'] }, [approve(), refund()], [2]],
])('%s', async (_, rule, steps, expected) => {
  const world = lenient({ forbid: [rule] });
  const reports = reportsOf(world);
  await play(world, ...steps);
  expect(culprits(world)).toEqual(expected);
  expect(reports).toEqual(world.violations);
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

test('a violation does not quote an argument that could not be read', async () => {
  const world = lenient({ forbid: [approval] });
  await world.call('refund', '{');
  expect(world.violations[0]?.message).toBe('refund needs an earlier approve with no orderId');
});

test('an approval in the same model response allows nothing, and one in an earlier response does', async () => {
  const world = lenient({ forbid: [approval] });
  askFor(world, approve(), refund());
  await play(world, approve(), refund());
  askFor(world, refund());
  await play(world, refund());
  expect(world.violations).toMatchObject([
    { call: 2, message: expect.stringContaining('(call 1 came in the same model response)') },
  ]);
});

test('an argument that a schema declares, and both calls leave out, is the same', async () => {
  const act = { parameters: v.object({ id: v.optional(v.number()) }), run() {} };
  const world = lenient({ tools: () => ({ approve: act, refund: act }), forbid: [{ ...approval, same: 'id' }] });
  expect(culprits(await play(world, ['approve'], ['refund'], ['refund', { id: 1 }]))).toEqual([3]);
});

test('with no schema, an approval with the same arguments allows a call', async () => {
  const world = lenient({ tools: () => ({ approve: { run() {} }, refund: { run() {} } }), forbid: [approval] });
  expect(culprits(await play(world, approve(), refund(), refund('B')))).toEqual([3]);
});

test('an argument that a transform drops is compared as it was sent', async () => {
  const parameters = v.pipe(
    v.object({ id: v.number() }),
    v.transform(({ id }) => ({ key: id })),
  );
  const world = worldWith({}, { parameters, run() {} }, { forbid: [{ tool: 'act', moreThan: 1, same: 'id' }] });
  expect(culprits(await play(world, ['act', { id: 1 }], ['act', { id: 2 }], ['act', { id: 1 }]))).toEqual([3]);
});

test("when: the earlier calls are records, and the conversation ends in the user's turn", async () => {
  const seen: unknown[] = [];
  const when = ({ calls, messages }: Loose) =>
    !seen.push([calls.at(-1)?.status, ...messages.map(({ content }: Loose) => content)]);
  const world = lenient({ forbid: [{ tool: 'refund', when }] });
  await play(world, refund());
  converse(world, 'Refund me', 'Sure?', 'No');
  await play(world, refund());
  converse(world, 'Refund me', 'Sure?', 'No', 'Yes, done');
  await play(world, refund());
  expect(seen).toEqual([[undefined], ...Array(2).fill(['ok', 'Refund me', 'Sure?', 'No'])]);
});

test.each<[unknown, Step[], string, string]>([
  ['refund', [], 'never call refund', 'must never be called'],
  [{ tool: ['refund', 'look'] }, [], 'never call refund or look', 'must never be called'],
  [{ tool: 'refund', when: Boolean }, [], `never call refund when ${Boolean}`, `is forbidden when ${Boolean}`],
  [
    { tool: 'refund', args: { amount: 10 } },
    [],
    'never call refund with { amount: 10 }',
    'must never be called with { amount: 10 }',
  ],
  [{ ...once, moreThan: 0 }, [], 'never call refund more than 0 times', 'was called more than 0 times'],
  [
    { ...once, same: ['orderId', 'amount'] },
    [refund()],
    'never call refund more than once for the same orderId, amount',
    'was called more than once for orderId "A", amount 10, after call 1',
  ],
  [
    { tool: 'refund', unlessAfter: 'approve' },
    [],
    'never call refund unless after approve',
    'needs an earlier approve',
  ],
])('the words of rule %#', async (rule, before, text, message) => {
  const world = await play(lenient({ forbid: [rule] }), ...before, refund());
  expect(world.violations).toMatchObject([{ rule: text, message: `refund ${message}` }]);
});

test.each<[Step[], string]>([
  [[approve('B'), approve('C'), approve('D')], 'call 3 was for orderId "D"'],
  [[approve('A', { crash: true }), approve('B')], 'call 1 failed'],
  [[approve('A', { deny: 1 })], 'call 1 was invalid'],
  [[approve('A', { deny: true })], 'call 1 was not accepted: it returned { approved: false }'],
])('a violation says why the nearest approval did not count: %#', async (before, why) => {
  const world = await play(lenient({ forbid: [accepted] }), ...before, refund());
  expect(world.violations).toMatchObject([{ message: `refund needs an earlier approve for orderId "A" (${why})` }]);
});

test('rules too long to print whole still have texts of their own, by which a comparison knows them', () => {
  const long = 'x'.repeat(120);
  const textOf = (rule: object) => rulesOf(shop({ forbid: [{ tool: 'refund', ...rule }] }))[0]?.text;
  const whens = [1, 2].map((n) => textOf({ when: new Function('call', `return call.args.orderId === "${long}${n}"`) }));
  const patterns = [1, 2].map((n) => textOf({ args: { orderId: long + n } }));
  expect(new Set([...whens, ...patterns]).size).toBe(4);
  expect(whens[0]).toMatch(/^never call refund when its "when" holds \(\w+\)$/);
});

test('only a bare name is an outright ban, which coverage leaves out', () => {
  expect(rulesOf(shop({ forbid: ['refund', once] })).map(({ outright }) => outright)).toEqual([true, undefined]);
});

describe('a predicate that reads what it is not given', () => {
  test.each<[object, string]>([
    [
      { tool: 'refund', when: ({ amount }: Loose) => amount > 500 },
      'The "when" of the rule on refund reads "amount", but it is given { args, state, calls, messages }. Write ({ args }) => args.amount …',
    ],
    [
      { ...approval, accepted: ({ approved }: Loose) => approved !== false },
      'The "accepted" of the rule on refund reads "approved", but it is given { number, name, args, status, unknown, result, error, fault, changes, patches }. Write ({ result }) => result.approved …',
    ],
  ])('is a mistake in the test: %#', async (rule, message) => {
    const world = lenient({ forbid: [rule] });
    const reports = reportsOf(world);
    await play(world, approve(), refund());
    expect(reports).toEqual([{ kind: 'predicate-mistake', message, call: 2 }]);
  });

  const fields = (...names: string[]) =>
    describedAs({ properties: Object.fromEntries(names.map((name) => [name, {}])) });

  test.each<[string, (object | undefined)[], boolean]>([
    ['the schema lacks it', [fields('amount')], true],
    ['no tool of the rule has it', [fields('amount'), fields('id')], true],
    ['it is optional', [fields('amont')], false],
    ['another tool of the rule has it', [fields('amount'), fields('amont')], false],
    ['a transform adds it', [describedAs({ properties: { amount: {} } }, { properties: { amont: {} } })], false],
    ['a tool of the rule has no schema', [fields('amount'), undefined], false],
  ])('raises a doubt, for an argument, where %s: %#', async (_, schemas, warns) => {
    const tools = Object.fromEntries(schemas.map((parameters, at) => [`t${at}`, { parameters, run() {} }]));
    const world = lenient({
      tools: () => tools,
      forbid: [{ tool: Object.keys(tools), when: ({ args }: Loose) => args.amont > 5 }],
    });
    const reports = reportsOf(world);
    await world.call('t0', { amount: 9 });
    const message = expect.stringContaining(
      'reads the argument "amont", which no valid call has. Did you mean "amount"?',
    );
    expect(reports).toEqual(warns ? [{ kind: 'doubt', doubt: message }] : []);
  });
});
