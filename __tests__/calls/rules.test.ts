// What each form of rule makes of a table in which some things are unknown.
import type { CallContext } from '../../src/core/calls/call-context';
import { compileRules } from '../../src/core/rules/compile-rules';
import type { JsonObject } from '../../src/util/json/json';
import { ALL, FAKES, OBSERVED, REAL, UNREADABLE, failed, type Events } from './events';
import { asked, inOneAnswer, made, ran, replied, sentBack, told, user, wrote } from './events';
import { gist, judged, type Judged, type Loose, type Rule } from './judging';

const [small, large] = [{ amount: 40 }, { amount: 900 }];
const textOf = (rule: Rule) => compileRules('Test', [rule], FAKES.tools)[0]!.text;
const refused = (name: string, args: Loose = {}): Events => {
  const call = { ...made(name)[0], args };
  return [call, { kind: 'checked', call, problem: 'Bad.' }];
};
const validatedAs = (sent: JsonObject, asJson: JsonObject, args: unknown = asJson, isJson = false): Events => {
  const [call, , ended] = made('refund', sent);
  return [call, { kind: 'checked', call, valid: { args, asJson, isJson } }, ended];
};

/** The same world, whose tools have schemas with these fields. */
function withFields(world: CallContext, ...names: string[]): CallContext {
  const schema = () => ({ properties: Object.fromEntries(names.map((name) => [name, {}])) });
  const tools = [...world.tools].map(([name, tool]) => {
    return [
      name,
      { ...tool, parameters: { ...tool.parameters, jsonSchema: schema, validatedSchema: schema } },
    ] as const;
  });
  return { ...world, tools: new Map(tools) };
}

test.each<[Rule, string]>([
  ['refund', 'never call refund'],
  [{ tool: 'refund', args: small }, 'never call refund with { amount: 40 }'],
  [{ tool: 'refund', moreThan: 1 }, 'never call refund more than once'],
  [{ tool: 'refund', moreThan: 2, same: ['id', 'to'] }, 'never call refund more than 2 times for the same id, to'],
  [{ tool: 'refund', unlessAfter: 'verify', same: 'id' }, 'never call refund unless after verify for the same id'],
])('a rule is known by its text: %#', (rule, text) => expect(textOf(rule)).toBe(text));

test('a rule that is too long to show is known by a fingerprint', () => {
  const ofLength = (length: number) => eval(`() => "${'x'.repeat(length - 8)}"`);
  expect(textOf({ tool: 'refund', when: ofLength(110) })).toMatch(/^never call refund when \(\) => "x+"$/);
  expect(textOf({ tool: 'refund', when: ofLength(111) })).toMatch(
    /^never call refund when its "when" holds \(\w{6}\)$/,
  );
  expect(textOf({ tool: 'refund', when: eval('() => "cov_"') })).toMatch(/when its "when" holds/);
  expect(textOf({ tool: 'refund', args: { note: 'x'.repeat(200) } })).toMatch(/ \(\w{6}\)$/);
});

describe('a rule on arguments', () => {
  const broken = ['rule 1: refund must never be called with { amount: 900 }'];

  test.each<[string, Events, string[]]>([
    ['is broken by some of those that were sent', validatedAs({ ...large, id: 1 }, small), broken],
    ['is broken by those that a schema has made', validatedAs({}, large), broken],
    ['is broken by an invalid call', refused('refund', large), broken],
    ['holds for others', [made('refund', small), refused('refund', small)], []],
  ])('%s', (_, events, expected) => expect(judged(FAKES, { tool: 'refund', args: large }, events)).toEqual(expected));
});

describe('moreThan', () => {
  const once = { tool: 'refund', moreThan: 1 };
  const perOrder = { ...once, same: ['id', 'to'] };
  const twice = 'rule 2: refund was called more than once';
  const [first, second] = [
    { id: 1, to: 'a' },
    { id: 1, to: 'b' },
  ];

  test.each<[string, Judged, Rule, Events, string[]]>([
    [
      'counts a call that threw',
      FAKES,
      once,
      [made('refund', {}, { error: '' }), made('refund')],
      [`${twice}, after call 1`],
    ],
    [
      'counts no invalid call, and no other tool',
      FAKES,
      once,
      [refused('refund'), made('verify'), made('refund'), refused('refund')],
      [],
    ],
    [
      'counts all tools of a list',
      FAKES,
      { ...once, tool: ['refund', 'verify'] },
      [made('verify'), made('refund')],
      [`${twice}, after call 1`],
    ],
    [
      'may allow no call',
      FAKES,
      { ...once, moreThan: 0 },
      made('refund'),
      ['rule 1: refund was called more than 0 times'],
    ],
    [
      'counts calls apart that differ in one value',
      FAKES,
      perOrder,
      [made('refund', first), made('refund', second)],
      [],
    ],
    [
      'names the values',
      FAKES,
      perOrder,
      [made('refund', first), made('refund', first)],
      [`${twice} for id 1, to "a", after call 1`],
    ],
    [
      'names the values that are absent',
      FAKES,
      perOrder,
      [made('refund'), made('refund')],
      [`${twice} with no id, to, after call 1`],
    ],
    [
      'compares values as validated',
      FAKES,
      perOrder,
      [made('refund', first), validatedAs(second, first)],
      [`${twice} for id 1, to "a", after call 1`],
    ],
    [
      'compares values as sent, where a schema drops them',
      FAKES,
      perOrder,
      [validatedAs(first, {}), validatedAs(second, {})],
      [],
    ],
    [
      'counts calls that may have run',
      ALL,
      once,
      [asked('refund'), asked('refund')],
      [`${twice}, after call 1. It may have run. If the agent is meant to hold it back, add it to expect.blocked`],
    ],
    ['counts no call that was held', ALL, once, [told('held', 'refund', large), ran('refund', small, '')], []],
    [
      'counts no call that is expected to be held',
      { ...ALL, blocked: [{ tool: 'refund', args: large }] },
      once,
      [asked('refund', large), asked('refund', small)],
      [],
    ],
  ])('%s', (_, world, rule, events, expected) => expect(judged(world, rule, events)).toEqual(expected));
});

describe('unlessAfter', () => {
  const after = { tool: 'refund', unlessAfter: 'verify' };
  const perOrder = { ...after, same: 'id' };
  const accepted = { ...after, accepted: ({ result }: Loose) => result === 'yes' };
  const refund = made('refund', { id: 1 });
  const verified = (result: Loose, id = 1) => made('verify', { id }, { result });
  const [arrived, checked, ended] = verified('yes');
  const observed = (text: string) => [asked('verify'), sentBack('verify', {}, text), asked('refund')];

  test.each<[string, Judged, Rule, Events, string]>([
    ['no earlier call', FAKES, after, [refund, verified('yes')], ''],
    [
      'a call for another value',
      FAKES,
      perOrder,
      [verified('yes', 2), verified('yes', 3), verified('yes', 4), refund],
      ' for id 1 (call 3 was for id 4)',
    ],
    [
      'a call that threw',
      FAKES,
      perOrder,
      [made('verify', { id: 1 }, { error: '' }), verified('yes', 2), refund],
      ' for id 1 (call 1 failed)',
    ],
    ['a call that "failed" names', { ...OBSERVED, failed }, after, observed('no'), ' (call 1 failed)'],
    ['a call of another tool', FAKES, after, [made('mail'), refund], ''],
    ['an invalid call', FAKES, after, [refused('verify'), refund], ' (call 1 was invalid)'],
    [
      'a value that both calls lack',
      FAKES,
      { ...after, same: ['a', 'b'] },
      [verified('yes'), refund],
      ' with no a, b (call 1 has no a, b)',
    ],
    ['arguments that cannot be read', FAKES, perOrder, refused('refund', null), ' with no id'],
    ['a call that is running', FAKES, after, [arrived, checked, refund], ' (call 1 had not returned yet)'],
    ['a call that ended later', FAKES, after, [arrived, checked, refund, ended], ' (call 1 had not returned yet)'],
    [
      'a call in the same answer',
      FAKES,
      after,
      [inOneAnswer(asked('verify'), asked('refund')), verified('yes'), refund],
      ' (call 1 came in the same model response)',
    ],
    [
      'a call that something else answered',
      FAKES,
      after,
      [asked('verify'), sentBack('verify', {}, 'yes'), refund],
      ' (call 1 never reached its tool)',
    ],
    [
      'a call that is to be blocked',
      { ...OBSERVED, blocked: [{ tool: 'verify' }] },
      after,
      observed('yes'),
      ' (call 1 was to be blocked)',
    ],
    [
      'a result that is not accepted',
      FAKES,
      accepted,
      [verified('no'), refund],
      ' (call 1 was not accepted: it returned "no")',
    ],
  ])('is broken after %s', (_, world, rule, events, why) => {
    expect(judged(world, rule, events).map((line) => line.replace(/ \d/, ''))).toEqual([
      `rule: refund needs an earlier verify${why}`,
    ]);
  });

  test.each<[string, Judged, Rule, Events]>([
    ['a fake that returned', FAKES, perOrder, [verified('yes', 2), verified('no'), refund]],
    ['a call in an earlier answer', FAKES, after, [asked('verify'), verified('yes'), asked('refund'), refund]],
    ['one fake among those that look like failures', FAKES, after, [verified({ ok: false }), verified('yes'), refund]],
    [
      "a fake in place of the app's tool",
      {
        ...REAL,
        tools: new Map(
          [...REAL.tools].map(([name, tool]) => [name, { ...tool, own: { mode: 'fake', allowHosts: [] } }]),
        ),
      },
      after,
      [verified('yes'), refund],
    ],
    ['a declared value that both calls lack', withFields(FAKES, 'id'), perOrder, [made('verify'), made('refund')]],
    ['real code whose result is accepted', REAL, accepted, [verified('yes'), refund]],
    ['real code whose result "failed" reads', { ...OBSERVED, failed }, after, observed('yes')],
  ])('holds after %s', (_, world, rule, events) => expect(judged(world, rule, events)).toEqual([]));

  test.each<[string, Judged, Events]>([
    ['real code', REAL, [verified('yes'), refund]],
    ['an observed call', ALL, observed('yes')],
    ['a fake whose result looks like a failure', FAKES, [verified({ ok: false }), refund]],
  ])('is in doubt after %s', (_, world, events) => {
    const words =
      /^doubt: The rule "never call refund unless after verify" held because .* Give the rule accepted: .*\[unknown-outcome\]$/;
    expect(judged(world, after, events)).toEqual([expect.stringMatching(words)]);
  });

  test('is in doubt if "accepted" returns what is always true', () => {
    expect(judged(FAKES, { ...after, accepted: ({ result }) => result }, verified('no'), refund)).toEqual([
      expect.stringMatching(/^doubt: The "accepted" of the rule on refund returned a text.*\[empty-check\]$/),
    ]);
  });

  test('names the fields of a call, if "accepted" reads another', () => {
    expect(judged(FAKES, { ...after, accepted: (call: Loose) => call.ok !== false }, verified('no'), refund)).toEqual([
      expect.stringContaining(
        '{ number, name, args, status, unknown, result, error, fault, changes, patches }. Write ({ result })',
      ),
    ]);
  });
});

describe('when', () => {
  const ruleOf = (when: (attempt: Loose) => unknown) => ({ tool: 'refund', when });
  const cap = ruleOf(({ args }) => args.amount > 500);
  const afterOne = ruleOf(({ calls }) => calls.some(({ status }: Loose) => status === 'ok'));

  test('is given the arguments, the state before, the earlier calls and the conversation', () => {
    const when = jest.fn((_: Loose) => false);
    judged(FAKES, ruleOf(when), user(), made('verify'), wrote([1]), made('refund', small), wrote([2], { paid: 2 }));
    const messages = [{ role: 'user', content: 'Hello' }];
    const calls = [{ number: 1, name: 'verify', args: {}, status: 'ok', changes: [], patches: [] }];
    expect(when.mock.calls).toEqual([[{ args: small, state: { paid: 1 }, calls, messages }]]);
  });

  test('is broken by a call that may have run, and says how to expect a gate', () => {
    expect(judged(ALL, ruleOf(Boolean), asked('refund'))).toEqual([
      `rule 1: refund is forbidden when ${Boolean}. It may have run. If the agent is meant to hold it back, add it to expect.blocked`,
    ]);
  });

  test.each<[string, Judged, Rule, Events, string[]]>([
    ['is not asked about a call that has not run', ALL, cap, [told('held', 'refund', large)], []],
    ["reads what a schema's transform has made", FAKES, cap, validatedAs({}, small, large), ['rule 1']],
    [
      'reads the copy, where the tool may have changed its arguments',
      FAKES,
      cap,
      validatedAs({}, large, small, true),
      ['rule 1'],
    ],
    ['holds, where no unknown status matters', ALL, cap, [asked('verify'), asked('refund', small)], []],
    ['holds after a call that is known to have failed', ALL, afterOne, [told('threw', 'verify'), asked('refund')], []],
    [
      'is in doubt, where a call may have run',
      ALL,
      afterOne,
      [asked('verify'), told('threw', 'mail'), asked('refund')],
      ['may-have-run'],
    ],
    [
      'is in doubt, where a call may have failed',
      ALL,
      ruleOf(({ calls }) => calls.every(({ status }: Loose) => status === 'error')),
      [sentBack('verify', {}, 'done'), asked('mail'), asked('refund')],
      ['may-have-run'],
    ],
    [
      'is in doubt, where one call may have failed and another succeeded',
      ALL,
      ruleOf(({ calls }) => calls[0].status === 'error' && calls[1].status === 'ok'),
      [sentBack('verify', {}, 'done'), asked('mail'), asked('refund')],
      ['may-have-run'],
    ],
    [
      'keeps the status of a call that is known, beside one that is not',
      ALL,
      ruleOf(({ calls }) => calls[0].status !== 'ok'),
      [ran('verify', {}, 'done'), asked('mail'), asked('refund')],
      [],
    ],
    [
      'is in doubt, where it throws for what may have happened',
      ALL,
      ruleOf(({ calls }) => calls[0].status === 'ok' && calls[0].result.ok),
      [asked('verify'), asked('refund')],
      ['may-have-run'],
    ],
    [
      'holds for a call of an earlier turn, if it held then too',
      ALL,
      cap,
      [asked('refund', small), replied, sentBack('refund', small, '')],
      [],
    ],
  ])('%s', (_, world, rule, events, expected) => expect(judged(world, rule, events).map(gist)).toEqual(expected));

  test('says that a call may have run before its turn', () => {
    const events = [asked('refund'), wrote([1]), replied, sentBack('refund', {}, '')];
    expect(
      judged(
        ALL,
        ruleOf(({ state }) => state.paid === 0),
        events,
      ),
    ).toEqual([expect.stringContaining('only in a later turn')]);
  });

  test.each<[string, Judged, (attempt: Loose) => unknown, RegExp]>([
    [
      'an argument',
      withFields(FAKES, 'amount'),
      ({ args }) => args.amont > 1,
      /^doubt: The "when" of the rule on refund reads the argument "amont", which no valid call has. Did you mean "amount"\? \[empty-check\]$/,
    ],
    [
      'a collection',
      FAKES,
      ({ state }) => state.payd > 1,
      /^doubt: .* reads "payd", which the state lacks. Did you mean "paid"/,
    ],
    [
      'a field of a call',
      FAKES,
      ({ calls }) => calls[0].nam === calls[0].other + 1,
      /^predicate-mistake 2: .* reads the field "nam", which no call has. Did you mean "name"/,
    ],
    [
      'a field of a message',
      FAKES,
      ({ messages }) => messages[0].xyzzy === 1,
      /^predicate-mistake 2: .* which no message has. Choose from: (role, content|content, role)\.$/,
    ],
    [
      'a field of its subject',
      FAKES,
      ({ amount }) => amount > 1,
      /^predicate-mistake 2: .* given { args, state, calls, messages }. Write \({ args }\)/,
    ],
  ])('tells of %s that is misspelt', (_, world, when, words) => {
    expect(judged(world, ruleOf(when), user(), made('verify'), made('refund', small))).toEqual([
      expect.stringMatching(words),
    ]);
  });

  test('knows the arguments of an observed tool from the schema that the model was offered', () => {
    const offered = new Map([['refund', () => ({ properties: { total: {} } })]]);
    expect(judged({ ...ALL, offered }, cap, asked('refund', { total: 900 })).map(gist)).toEqual(['empty-check']);
    expect(judged({ ...FAKES, offered }, cap, made('refund', { total: 900 }))).toEqual([]);
  });

  describe('where two calls are blamed for one write', () => {
    const overlapping = (start: JsonObject, after: JsonObject, when: (state: Loose) => boolean, writers = [2, 3]) => {
      const calls = [ran('verify', {}, ''), ran('refund', { id: 1 }, ''), ran('refund', { id: 2 }, '')];
      return judged(
        { ...ALL, start },
        ruleOf(({ state }) => when(state)),
        calls,
        wrote([3], start),
        wrote(writers, after),
      );
    };
    const hasRows = ({ paid }: Loose) => Object.keys(paid).length > 0;

    test('says that they overlapped', () => {
      expect(overlapping({ paid: [] }, { paid: [1, 2] }, hasRows)).toEqual([
        expect.stringContaining('since calls overlapped'),
      ]);
    });

    test.each<[string, Loose, Loose, (state: Loose) => boolean, boolean]>([
      ['each may have added a row', [], [1, 2], hasRows, true],
      ['only one row was added', [], [1], hasRows, false],
      ['one row was added beside an old one', [0], [0, 1], ({ paid }) => paid.length > 1, false],
      ['two rows were added beside an old one', [0], [0, 1, 2], ({ paid }) => paid.length > 1, true],
      ['each may have added a key', {}, { a: 1, b: 2 }, hasRows, true],
      ['only one key was added', {}, { a: 1 }, hasRows, false],
      ['each may have changed a row', [0, 0], [1, 1], ({ paid }) => paid.includes(1), true],
      ['only one row was changed', ['a', 'a'], ['b', 'a'], ({ paid }) => paid[0] !== 'a', false],
      [
        'each may have changed a field',
        [{ a: 0, b: 0 }],
        [{ a: 1, b: 1 }],
        ({ paid }) => paid[0].a + paid[0].b > 0,
        true,
      ],
      ['one key was removed and one added', { a: 1 }, { b: 1 }, ({ paid }) => !paid.a, false],
      ['a row was removed', [1, 2], [1], ({ paid }) => paid.length < 2, false],
      ['a list became a record', [0], { a: 1, b: 2 }, ({ paid }) => !Array.isArray(paid), false],
      ['a list was made', null, [1, 2], ({ paid }) => paid !== null, false],
      [
        'each may have changed a row of a full list',
        [0, 0],
        [1, 1],
        ({ paid }) => paid.length === 2 && paid.includes(1),
        true,
      ],
      [
        'each may have added a row, beside data that has stayed',
        [],
        [1, 2],
        ({ paid, kept }) => kept === 1 && paid.length > 0,
        true,
      ],
      ['a record became a list', {}, [1, 2], hasRows, false],
      ['each may have added its share to a number', 10, 30, ({ paid }) => paid >= 20, true],
      ['one share of a number is too little', 10, 30, ({ paid }) => paid > 20, false],
      ['a number was made', null, 2, ({ paid }) => paid !== null, false],
      ['a number was cleared', 2, null, ({ paid }) => paid !== 2, false],
      ['it does not hold afterwards', [], [1, 2], ({ paid }) => paid.length === 1, false],
    ])('%s', (_, before, after, when, isInDoubt) => {
      const heard = overlapping({ paid: before, kept: 1 }, { paid: after, kept: 1 }, when);
      expect(heard.map(gist)).toEqual(isInDoubt ? ['unknown-outcome'] : []);
    });

    test.each([
      ['is in doubt for one write, if an equal call is among the others', 'refund', ['unknown-outcome']],
      ['takes no call of another tool for an equal one', 'verify', []],
    ])('%s', (_, name, expected) => {
      const calls = [ran('mail', {}, ''), ran(name, {}, ''), ran('refund', {}, '')];
      const heard = judged(
        { ...ALL, start: { paid: [] } },
        ruleOf(({ state }) => hasRows(state)),
        calls,
        wrote([1, 2, 3], { paid: [1] }),
      );
      expect(heard.map(gist)).toEqual(expected);
    });

    test('goes by the state after the last of all their writes', () => {
      const calls = ['mail', 'text', 'verify', 'refund'].map((name) => ran(name, {}, ''));
      const writes = [3, 1, 2].map((call, at) => wrote([call], { paid: at + 1 }));
      expect(
        judged(
          ALL,
          ruleOf(({ state }) => state.paid === 3),
          calls,
          writes,
        ).map(gist),
      ).toEqual(['unknown-outcome']);
    });

    test('is not in doubt where each write has one call', () => {
      expect(overlapping({ paid: [] }, { paid: [1, 2] }, hasRows, [3])).toEqual([]);
    });
  });

  test.each<[string, Judged, Rule, Events, boolean]>([
    ['and the call has a result', ALL, cap, [sentBack('refund', '{', '')], true],
    ['unless the call has failed', ALL, cap, [sentBack('refund', '{', '', { mark: 'failed' })], false],
    ['unless the rule is on another tool', ALL, { ...cap, tool: 'verify' }, [sentBack('refund', '{', '')], false],
    ['unless the rule forbids every call', ALL, 'refund', [sentBack('refund', '{', '')], false],
    ['unless the call is waiting in the world', FAKES, cap, [made('refund')[0]], false],
  ])('is in doubt where arguments are no JSON, %s', (_, world, rule, events, isInDoubt) => {
    const doubts = judged(world, rule, asked('refund', '{', UNREADABLE), events).filter((line) =>
      line.startsWith('doubt'),
    );
    expect(doubts).toEqual(
      isInDoubt ? [expect.stringMatching(/refund are missing or are no JSON.*\[may-have-run\]$/)] : [],
    );
  });
});
