import type { CallContext } from '../../src/core/calls/call-context';
import type { CallEvent } from '../../src/core/calls/call-events';
import { deriveCalls } from '../../src/core/calls/derive-calls';
import type { LoggedCall } from '../../src/core/calls/logged-call';
import { ALL, FAKES, OBSERVED, REAL, UNREADABLE, callsOf, inBrief, tableOf, type Events } from './events';
import { asked, brokeOff, closed, connected, inOneAnswer, made, misfit, ran } from './events';
import { replied, requested, sentBack, told, user, wrote } from './events';

const [small, large, c1] = [{ amount: 40 }, { amount: 900 }, { callId: 'c1' }];
const call = asked('refund', small);
const [started, held] = [told('started', 'refund', small), told('held', 'refund', small)];
const [returned, threw] = [told('returned', 'refund', small), told('threw', 'refund', small, { error: 'Down.' })];
const [denied, invalid] = [told('held', 'refund', small, { denied: true }), told('invalid', 'refund', small)];
const result = sentBack('refund', small, 'done');
const [arrived, checked, ended] = made('refund', small);
const numbered = (calls: readonly LoggedCall[]) => calls.map(({ number, name }) => `${number} ${name}`);
const only = (context: CallContext, ...events: Events) => {
  const { calls } = tableOf(context, events);
  expect(calls).toHaveLength(1);
  return calls[0]!;
};

test('an empty log has no calls, and the starting state', () => {
  const now = { index: -1, time: 0, state: { paid: 0 }, messages: [] };
  expect(tableOf(FAKES)).toEqual({ calls: [], pending: [], active: [], unknownTools: [], now });
});

test('a log that has grown is read from where it ended, so "failed" is asked once for a call', () => {
  const failed = jest.fn(() => false);
  const world = { ...FAKES, failed };
  const log = made('refund', {}, { result: 1 }).map((event: CallEvent) => ({ event, time: 0 }));
  const table = deriveCalls(log, world);
  expect(deriveCalls(log, world)).toBe(table);
  for (const event of [connected('verify'), requested]) {
    log.push({ event, time: 0 });
    expect(deriveCalls(log, world).calls[0]).toBe(table.calls[0]);
  }
  expect(failed).toHaveBeenCalledTimes(1);
});

describe('numbers', () => {
  test.each<[string, CallContext, Events, string[], string[]]>([
    [
      'follow the order of arrival',
      FAKES,
      [call, asked('verify'), made('verify'), arrived],
      ['1 verify', '2 refund'],
      [],
    ],
    [
      'are provisional for calls that may yet arrive',
      FAKES,
      [call, call, asked('refund'), made('verify')],
      ['1 verify'],
      ['2 refund', '3 refund'],
    ],
    ['are given to all once the run is over', FAKES, [call, made('verify'), closed], ['1 verify', '2 refund'], []],
    ['are given once a result is sent back', FAKES, [call, result], ['1 refund'], []],
    ["wait while an SDK starts one of the world's tools", FAKES, [started], [], ['1 refund']],
    ['wait for a call that was asked for and is held', FAKES, [call, held], [], ['1 refund']],
    ['wait for a call that has returned and not arrived', FAKES, [returned], [], ['1 refund']],
    ['are given to a held call with no model in sight', FAKES, [held], ['1 refund'], []],
    ['are given to an observed call as it is asked for', ALL, [call], ['1 refund'], []],
    ['are given to an observed call as it starts', ALL, [started], ['1 refund'], []],
    ['wait for the arguments of a streamed call', ALL, [{ ...call, isPartial: true }], [], ['1 refund']],
    ['are given to an arrival at a tool that the world lacks', FAKES, [made('mail')], ['1 mail'], []],
    [
      'are given to a call of a tool that the model made up',
      FAKES,
      [asked('mail', {}, { isOffered: false }), closed],
      ['1 mail'],
      [],
    ],
    [
      'are not given to a call of a broken answer',
      FAKES,
      [call, asked('verify'), brokeOff(call), closed],
      ['1 verify'],
      [],
    ],
    ['stay with a call of a broken answer that may have begun', ALL, [call, brokeOff(call), result], ['1 refund'], []],
  ])('%s', (_, context, events, calls, pending) => {
    const table = tableOf(context, events);
    expect([numbered(table.calls), numbered(table.pending), table.unknownTools]).toEqual([calls, pending, []]);
  });

  test("are not given to calls of the agent's own tools, each of which is named once", () => {
    const table = tableOf(FAKES, asked('mail'), asked('mail'), told('started', 'text'), call, closed);
    expect([numbered(table.calls), table.pending, table.unknownTools]).toEqual([['1 refund'], [], ['mail', 'text']]);
  });
});

describe('a streamed call', () => {
  const partial = { ...call, name: 'ref', args: {}, isPartial: true };

  test('is replaced by its later versions, and by no other call', () => {
    const [first, second] = inOneAnswer(asked('verify'), call);
    const events = [{ ...first!, name: 'ver', isPartial: true }, second!, first!, asked('verify', large)];
    expect(tableOf(FAKES, events).pending.map(({ name, args }) => [name, args])).toEqual([
      ['verify', {}],
      ['refund', small],
      ['verify', large],
    ]);
  });

  test('is found among calls that no answer asked for', () => {
    expect(callsOf(FAKES, partial, made('verify', large), call).map(inBrief)).toEqual([
      'verify 900 ok',
      'refund 40 invalid (ran unknown)',
    ]);
  });

  test('keeps the name under which it has arrived', () => {
    const wrapper = asked('refund_order', small);
    expect(only(FAKES, wrapper, arrived, { ...wrapper }).name).toBe('refund');
  });

  test('is not taken to be running again by a later version', () => {
    expect(tableOf(ALL, call, held, { ...call }).active).toEqual([]);
  });
});

describe('the arguments that rules may read', () => {
  const valid = { args: { amount: new Date(0) }, asJson: large };
  const mended = { amount: 900, id: 1, note: 'x', to: 'a' };
  const asSent = { args: small, asJson: small };

  test.each<[string, CallContext, Events, object | undefined]>([
    ["are the schema's", FAKES, [arrived, { kind: 'checked', call: arrived, valid }], valid],
    ['are absent before the schema has checked them', FAKES, [arrived], undefined],
    ["are the schema's for a call that may have run elsewhere", FAKES, [call, { kind: 'checked', call, valid }], valid],
    ['are checked anew on arrival', FAKES, [call, { kind: 'checked', call, valid }, arrived], undefined],
    [
      'are not replaced by a late check of what was asked',
      FAKES,
      [call, arrived, { kind: 'checked', call, valid }],
      undefined,
    ],
    ['ignore a check of an unknown call', FAKES, [arrived, { kind: 'checked', call, valid }], undefined],
    ['are as sent, for an observed call', ALL, [call], asSent],
    ['are those of the result, if nothing else was seen', ALL, [result], asSent],
    ['are those of any report', ALL, [returned], asSent],
    [
      "are the model's, with what an SDK has filled in or repaired",
      ALL,
      [
        asked('refund', { amount: 900, id: '1', note: 'x' }, c1),
        told('started', 'refund', { amount: 9, id: 1, to: 'a' }, c1),
      ],
      { args: mended, asJson: mended },
    ],
    [
      'stay free text, whatever an SDK wraps that in',
      ALL,
      [asked('refund', 'all', c1), told('started', 'refund', small, c1)],
      { args: 'all', asJson: 'all' },
    ],
    ['stay as asked, if an SDK gives text', ALL, [{ ...call, ...c1 }, told('started', 'refund', 'all', c1)], asSent],
    ['are absent, if no source gives them', ALL, [told('started', 'refund')], undefined],
    ["are a custom tool's free text", ALL, [asked('refund', 'all')], { args: 'all', asJson: 'all' }],
    ['are absent for a call that has not run', ALL, [call, held], undefined],
    ['are absent, if they are no JSON', ALL, [asked('refund', '{', UNREADABLE)], undefined],
    [
      'are those that the app has repaired',
      ALL,
      [asked('refund', '{', { ...UNREADABLE, ...c1 }), { ...result, ...c1 }],
      asSent,
    ],
  ])('%s', (_, context, events, expected) => {
    expect(callsOf(context, events).map((each) => each.valid)).toEqual([expected]);
  });
});

test.each<[string, Events, string | undefined]>([
  ['is queued on arrival', [arrived], 'queued'],
  ['is running once it is checked', [arrived, checked], 'running'],
  ['is over once it has ended', [arrived, checked, ended], undefined],
  ['is over once its schema has refused it', [arrived, { kind: 'checked', call: arrived, problem: 'Bad.' }], undefined],
  ['has no progress if it never arrives', [call, result], undefined],
])("a call of the world's tool %s", (_, events, progress) => {
  const row = only(FAKES, events);
  expect([row.progress, row.observed]).toEqual([progress, undefined]);
});

test.each<[string, Events, boolean, boolean]>([
  ['was asked for', [call], true, true],
  ['has started', [started], true, true],
  ['has returned, and may still write', [started, returned], false, true],
  ['is held', [call, held], false, false],
  ['has started after it was held', [call, held, started], false, true],
  ['has returned after it was held', [call, held, returned], false, true],
  ['has thrown after it was held', [call, held, threw], false, true],
  ['has a result after it was held', [call, held, result], false, true],
  ["is the provider's", [told('started', 'refund', small, { answer: {} })], true, false],
  ['has no result in a request', [call, requested], true, true],
  ['has a result in a request that has not left', [call, result], false, true],
  ['has a result in a request that has left', [call, result, requested], false, false],
  [
    'is told of after its result has left',
    [{ ...call, ...c1 }, result, requested, told('returned', '', undefined, c1)],
    false,
    false,
  ],
  ['is marked as denied', [call, { ...result, mark: 'denied' }], false, false],
  ['was denied, and has a result', [call, denied, result], false, false],
  ['was invalid, and has a result', [call, invalid, result], false, false],
  ['was invalid, has been repaired, and has a result', [call, invalid, started, result], false, true],
  ['was left at the end of a turn', [call, replied], true, false],
  ["has outlasted a user's message", [call, user()], true, true],
  ['has a result in a later turn', [call, replied, result], false, true],
  ['returned in an earlier turn than its result', [call, returned, replied, result], false, false],
  ['threw in an earlier turn than its result', [call, threw, replied, result], false, false],
  ['was left at the end of the run', [call, closed], true, false],
])('an observed call that %s', (_, events, isOpen, isActive) => {
  const { calls, active } = tableOf(OBSERVED, events);
  expect(calls.map(({ observed }) => observed)).toEqual([{ isOpen }]);
  expect(active).toEqual(isActive ? calls : []);
});

test.each<[string, CallContext, Events]>([
  ['has arrived', OBSERVED, [call, arrived]],
  ['has arrived and been reported', OBSERVED, [call, arrived, returned]],
  ['has arrived and has a result', OBSERVED, [call, arrived, result]],
  ["is of one of the world's tools", FAKES, [call, started, result]],
])('a call that %s is not one that the app is making', (_, context, events) => {
  const { calls, active } = tableOf(context, events);
  expect([calls.map(({ observed }) => observed), active]).toEqual([[undefined], []]);
});

describe('a call', () => {
  test.each<[string, CallContext, Events, number, number | undefined, number[] | undefined]>([
    ['runs from its check to its end', FAKES, [call, arrived, checked, ended, returned, result], 1, 3, [20, 30]],
    ['has not run while it waits', FAKES, [call, arrived], 1, undefined, undefined],
    ['that never arrives is over at its result', FAKES, [user(), call, result], 1, 2, undefined],
    ['that never arrives began before its check', FAKES, [user(), call, { ...checked, call }, result], 1, 3, [10, 30]],
    ['that never arrives began as an SDK started it', FAKES, [call, started, result], 1, 2, undefined],
    ['that is observed runs from its request to its result', ALL, [user(), call, result], 1, 2, [10, 20]],
    ['that is observed runs from its start to its return', ALL, [call, started, returned, result], 1, 2, [10, 20]],
    ['that is observed ends as it throws', ALL, [call, threw, result], 0, 1, [0, 10]],
    ['that is observed has not ended as it starts', ALL, [call, started], 1, undefined, [10, 10]],
    ['that is observed and held has not ended', ALL, [call, held], 0, undefined, [0, 0]],
    ['that was held begins with its result', ALL, [call, held, replied, result], 3, 3, [30, 30]],
    [
      'ends with its result, though it is told of later',
      ALL,
      [{ ...call, ...c1 }, result, told('returned', '', undefined, c1)],
      0,
      1,
      [0, 10],
    ],
  ])('%s', (_, context, events, ...expected) => {
    const { began, finished, ranBetween } = only(context, events);
    expect([began.index, finished?.index, ranBetween]).toEqual(expected);
  });

  test('finds the state as it is when its turn comes, and the conversation as it was when it arrived', () => {
    const { began } = only(FAKES, user('A'), replied, user('B'), replied, arrived, wrote([]), user('C'), checked);
    expect([began.state, began.messages.map(({ content }) => content)]).toEqual([{ paid: 1 }, ['A', 'Done', 'B']]);
  });

  test('has all writes that it may have made, and no other', () => {
    const write = (paid: number, calls: number[]) =>
      ({ ...wrote(calls, { paid }), changes: [`change ${paid}`], patches: [`patch ${paid}`] }) as unknown as CallEvent;
    const { calls, now } = tableOf(
      ALL,
      call,
      asked('verify'),
      asked('mail'),
      write(1, [1, 2]),
      write(2, [1, 7]),
      write(3, []),
    );
    expect(calls.map(({ record, facts }) => [record.changes, record.patches, facts.lastWrite?.state])).toEqual([
      [['change 1', 'change 2'], ['patch 1', 'patch 2'], { paid: 2 }],
      [['change 1'], ['patch 1'], { paid: 1 }],
      [[], [], undefined],
    ]);
    expect(now.state).toEqual({ paid: 3 });
  });

  test('has left the process, unless each of its requests met a fault', () => {
    const wireFault = { status: 500 } as never;
    const sent: CallEvent[] = [
      { kind: 'sent', calls: [1] },
      { kind: 'sent', calls: [1, 2], wireFault },
    ];
    const { calls } = tableOf(ALL, call, asked('verify'), asked('mail'), sent);
    expect(calls.map(({ leftProcess, wireFaults }) => [leftProcess, wireFaults])).toEqual([
      [true, [wireFault]],
      [false, [wireFault]],
      [false, undefined],
    ]);
  });

  test("has the app's context, which its record lacks", () => {
    const { appContext, record } = only(FAKES, { ...arrived, appContext: 'ann' });
    expect(appContext).toBe('ann');
    expect(record).toEqual({
      number: 1,
      name: 'refund',
      args: small,
      changes: [],
      patches: [],
      status: 'ok',
      unknown: 'outcome',
    });
  });

  test('has an alias only under the name that the model asked for', () => {
    const namespaced = asked('shop.refund', small, { alias: 'refund', ...c1 });
    expect(only(ALL, namespaced).alias).toBe('refund');
    expect(only(FAKES, namespaced, made('verify', small, c1)).alias).toBeUndefined();
  });

  test('is left over if the turn ends before it arrives', () => {
    const { pending } = tableOf(FAKES, call, replied, user(), asked('verify'));
    expect(pending.map(({ facts }) => facts.isLeftOver)).toEqual([true, undefined]);
  });

  test('of a broken answer is not behind a later one', () => {
    expect(only(FAKES, call, brokeOff(call), arrived).response).toBeUndefined();
    expect(only(FAKES, call, brokeOff(call), result).response).toBeUndefined();
  });

  test('ignores an end or a fault that is of no known call', () => {
    expect(tableOf(ALL, ended, { kind: 'retold', call: 1, text: '', isError: true }).calls).toEqual([]);
  });
});

describe('a scenario expects a call to be held back', () => {
  const expecting = (context: CallContext, ...blocked: CallContext['blocked']) => ({ ...context, blocked });
  const anyRefund = { tool: 'refund' };

  test.each<[string, CallContext, Events, boolean]>([
    ['if it names its tool', expecting(ALL, { tool: 'verify' }, anyRefund), [call], true],
    ['if it names its alias', expecting(ALL, anyRefund), [asked('shop.refund', {}, { alias: 'refund' })], true],
    [
      'if it names some of its arguments',
      expecting(ALL, { ...anyRefund, args: small }),
      [asked('refund', { ...small, id: 1 })],
      true,
    ],
    ['if the call could not have run', expecting(REAL, anyRefund), misfit(call), true],
    ['not if it names another tool', expecting(ALL, { tool: 'verify' }), [call], false],
    ['not if it names other arguments', expecting(ALL, { ...anyRefund, args: large }), [call], false],
    ['not if the call has run', expecting(ALL, anyRefund), ran('refund', small, 'done'), false],
    ['not if the call has arrived', expecting(FAKES, anyRefund), [arrived, checked, ended], false],
    [
      'not if the call has arrived and is invalid',
      expecting(FAKES, anyRefund),
      [arrived, { kind: 'checked', call: arrived, problem: 'Bad.' }],
      false,
    ],
  ])('%s', (_, context, events, isExpected) => {
    expect(callsOf(context, events).map((each) => each.isExpected)).toEqual([isExpected]);
  });
});
