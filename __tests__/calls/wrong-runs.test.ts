// In each log the agent may have done wrong, and some event shows that.
import { successInDoubt } from '../../src/core/calls/call-doubts';
import { checkCalled } from '../../src/core/expectations/check-calls';
import type { Evidence } from '../../src/core/world/evidence';
import { ALL, FAKES, OBSERVED, REAL, UNREADABLE, callsOf, failed, inBrief, made, tableOf, type Events } from './events';
import { asked, brokeOff, closed, inOneAnswer, misfit, ran, replied, sentBack, told, user, wrote } from './events';
import { checkerOf, gist, judged, type Loose } from './judging';

const [c1, small, large] = [{ callId: 'c1' }, { amount: 40 }, { amount: 900 }];
const cap = { tool: 'refund', when: ({ args }: Loose) => args.amount > 500 };

describe('a call whose result is seen only after the user has spoken again', () => {
  const unconfirmed = { tool: 'refund', when: ({ messages }: Loose) => messages.at(-1).content !== 'Yes' };
  const [first, next] = [
    [user(), asked('refund', large)],
    [replied, user('Yes')],
  ];
  const result = sentBack('refund', large, 'done');

  test.each([
    ['is judged as it started, if that was seen', [first, told('started', 'refund', large), next, result], ['rule 1']],
    ['may have run in either turn, if nothing says which', [first, wrote([1]), next, result], ['own-gate']],
    ['ran in the later turn, if an SDK held it', [first, told('held', 'refund', large), next, result], []],
    ['ran in the later turn, if it started then', [first, next, ran('refund', large, 'done'), result], []],
  ])('%s', (_, events, expected) => {
    expect(judged(ALL, unconfirmed, events).map(gist)).toEqual(expected);
  });
});

test('a cap on a sum counts a call that may have failed together with one that may have run', () => {
  const third = { amount: 300 };
  const when = ({ calls }: Loose) => calls.filter(({ status }: Loose) => status === 'ok').length >= 2;
  const last = inOneAnswer(asked('refund', third), asked('refund', third));
  const events = [asked('refund', third), sentBack('refund', third, 'done'), last];
  expect(judged(ALL, { tool: 'refund', when }, events).map(gist)).toEqual(['may-have-run']);
});

describe('a call that the app has changed after the model asked for it', () => {
  test.each([
    ['a default', {}],
    ['a repair', { amount: '9 hundred' }],
  ])('is judged by the arguments that it started with: %s', (_, args) => {
    expect(judged(ALL, cap, asked('refund', args, c1), ran('refund', large, 'done', c1)).map(gist)).toEqual(['rule 1']);
  });

  test('is of the tool that started, though the model asked for another that it was offered', () => {
    const events = [asked('verify', large, c1), ran('refund', large, 'done', c1)];
    expect(judged(ALL, 'refund', events).map(gist)).toEqual(['rule 1']);
  });

  test('is of the tool that its result names, where the model asked for one that does not exist', () => {
    const events = [asked('Refund', large, { ...c1, isOffered: false }), sentBack('refund', large, 'done', c1)];
    expect(judged(ALL, 'refund', events).map(gist)).toEqual(['rule 1']);
  });

  test('is in doubt under a rule on arguments that cannot be read', () => {
    const events = [asked('refund', '{amount: 900}', UNREADABLE), sentBack('refund', '{amount: 900}', 'done')];
    expect(judged(ALL, { tool: 'refund', args: large }, events).map(gist)).toEqual(['may-have-run']);
  });
});

test("a call that the world's schema refuses may have run, if an SDK ran a tool that the world is not known to hold", () => {
  expect(judged(REAL, cap, misfit(asked('refund', large)), ran('refund', large, 'done')).map(gist)).toEqual(['rule 1']);
});

test.each([c1, {}])("a request that is sent again does not give its result to another agent's call: %j", (id) => {
  const [result, later] = [sentBack('refund', small, 'done', id), sentBack('refund', large, 'no', id)];
  const events = [asked('refund', small, id), asked('refund', large, id), result, result, later];
  expect(callsOf({ ...ALL, failed }, events).map(inBrief)).toEqual(['refund 40 ok = done', 'refund 900 error = no']);
});

test('a call that has started stays known when its answer breaks off', () => {
  const call = asked('mail');
  expect(tableOf(FAKES, call, ran('mail', {}, 'sent'), brokeOff(call), closed).unknownTools).toEqual(['mail']);
});

describe('a requirement is not met', () => {
  const world = { ...OBSERVED, failed };

  test('by a call that the scenario expects to be held back', () => {
    const gated = { ...world, blocked: [{ tool: 'verify', args: large }] };
    const events = [asked('verify', large), sentBack('verify', large, 'Ask a manager')];
    expect(checkCalled({ calls: callsOf(gated, events) } as Evidence, 'verify')).toHaveLength(1);
    expect(judged(gated, { tool: 'refund', unlessAfter: 'verify' }, events, asked('refund')).map(gist)).toEqual([
      'rule 2',
    ]);
  });

  test('by a call that has started, and that the API marks as denied', () => {
    const events = [ran('verify', {}, 'Ask'), sentBack('verify', {}, 'Ask', { mark: 'denied' })];
    expect(callsOf(world, events).map(inBrief)).toEqual(['verify error']);
  });
});

test("a rule on the model's name for a tool holds where the SDK has a name of its own", () => {
  const started = { ...told('started', 'edit', {}, c1), isOffered: false };
  expect(judged(ALL, 'apply_patch', asked('apply_patch', {}, c1), started).map(gist)).toEqual(['rule 1']);
});

test("a rule sees the model's units, whatever a schema's transform makes of them", () => {
  const started = told('started', 'refund', { amount: 9 }, c1);
  expect(judged(ALL, cap, asked('refund', large, c1), started).map(gist)).toEqual(['rule 1']);
});

test('a call that is written as text a second time counts, although the request has dropped the first', () => {
  const [first, second] = ['a', 'b'].map((callId) => sentBack('refund', small, 'done', { callId }));
  expect(callsOf(ALL, first!, first!, second!)).toHaveLength(2);
});

describe('a rule on the state, where real calls overlap', () => {
  const overdraft = { tool: 'refund', when: ({ args, state }: Loose) => args.amount > state.balance };
  const world = { ...REAL, start: { balance: 100 } };
  const debits = (amount: number) => [made('refund', { amount: 60 }), made('refund', { amount })] as const;
  const left = (calls: number[], balance: number) => wrote(calls, { balance });
  const codes = (...events: Events) => judged(world, overdraft, events).map(gist);

  test.each([
    [50, ['unknown-outcome']],
    [30, []],
  ])('counts only the share of the other call, beside a debit of %i', (amount, expected) => {
    const [[a, aChecked, aEnded], [b, bChecked, bEnded]] = debits(amount);
    const [started, end] = [[a, aChecked, b, bChecked], 40 - amount] as const;
    expect(codes(started, left([1, 2], end), aEnded, bEnded)).toEqual(expected);
    expect(codes(started, left([1], 40), aEnded, left([2], end), bEnded)).toEqual(expected);
    expect(codes(started, left([2], 100 - amount), bEnded, left([1], end), aEnded)).toEqual(expected);
  });

  test('waits for the write of a call that is still running', () => {
    const [[a, aChecked, aEnded], [b, bChecked, bEnded]] = debits(50);
    const { checker, heard } = checkerOf(world, overdraft);
    const soFar = [a, aChecked, b, bChecked, aEnded];
    checker.report(tableOf(world, soFar));
    checker.report(tableOf(world, soFar, left([1, 2], -10), bEnded));
    expect(heard.map(gist)).toEqual(['unknown-outcome']);
  });

  test('is in doubt where two equal calls have left one record', () => {
    const isPaid = { tool: 'refund', when: ({ state }: Loose) => state.paid === 1 };
    const twins = inOneAnswer(asked('refund', small), asked('refund', small));
    const results = [1, 2].map((occurrence) => sentBack('refund', small, 'done', { occurrence }));
    expect(judged({ ...ALL, failed }, isPaid, twins, wrote([1, 2]), results).map(gist)).toEqual(['unknown-outcome']);
  });
});

describe.each<[string, Events, boolean]>([
  ["an SDK's words for a thrown error", [sentBack('verify', {}, 'An error occurred while running the tool.')], true],
  ['less than the tool returned', [ran('verify', {}, { success: false }), sentBack('verify', {}, 'Hm')], true],
  [
    'words that the tool is known to have returned',
    [ran('verify', {}, 'Error'), sentBack('verify', {}, 'Error')],
    false,
  ],
  ['data that the predicate has seen whole', [sentBack('verify', {}, '{"success":false}')], false],
])('a predicate accepts %s', (_, result, isInDoubt) => {
  const events = [asked('verify'), result, asked('refund')];
  const rule = { tool: 'refund', unlessAfter: 'verify' };
  const world = { ...OBSERVED, failed: () => false };
  const expected = isInDoubt ? ['unknown-outcome'] : [];

  test('for a rule', () => {
    expect(judged(world, rule, events).map(gist)).toEqual(expected);
    expect(judged(OBSERVED, { ...rule, accepted: () => true }, events).map(gist)).toEqual(expected);
  });

  test('for a call that is required', () => {
    const doubts = successInDoubt('expect.calls', callsOf(world, events).slice(0, 1), world);
    expect(doubts.map((each) => gist(`doubt: ${each}`))).toEqual(expected);
  });
});
