// Rules on observed calls whose arguments are text, are missing, were changed, or do not fit their schema.
import { ALL, FAKES, asked, made, ran, sentBack, tableOf, told, type Events } from './events';
import { checkerOf, gist, judged, type Judged, type Loose, type Rule } from './judging';

const [small, large, c1] = [{ amount: 40 }, { amount: 900 }, { callId: 'c1' }];
const ruleOf = (when: (attempt: Loose) => unknown) => ({ tool: 'refund', when });
const cap = ruleOf(({ args }) => args.amount > 500);
const once = { tool: 'refund', moreThan: 1 };
const offering = (schema: Loose): Judged => ({ ...ALL, offered: new Map([['refund', () => schema]]) });

describe('a call whose arguments are free text', () => {
  const inDoubt = (check: string) => [
    expect.stringMatching(`^doubt: ${check} looks for an argument, but refund takes free text.*empty-check`),
  ];

  test.each<[string, Rule, unknown[]]>([
    ['is in doubt under a pattern of fields', { tool: 'refund', args: large }, inDoubt('A rule with "args"')],
    ['may be held against a matcher', { tool: 'refund', args: expect.stringMatching(/drop/) }, []],
    [
      'is in doubt if "when" reads a field',
      ruleOf(({ args }) => args.length > 9 || args.amount > 500),
      inDoubt('The "when" of the rule on refund'),
    ],
    [
      'is in doubt if "when" may read a field',
      ruleOf(({ args }) => args?.amount > 500),
      inDoubt('The "when" of the rule on refund'),
    ],
    ['may be read as text', ruleOf(({ args }) => args.includes('drop')), []],
  ])('%s', (_, rule, expected) => expect(judged(ALL, rule, asked('refund', 'all'))).toEqual(expected));
});

describe('a call whose arguments no source gives', () => {
  test.each<[string, Events, string[]]>([
    ['is in doubt if it has returned', [told('returned', 'refund')], ['may-have-run']],
    ['is in doubt if it has thrown', [told('threw', 'refund')], ['may-have-run']],
    ['is not if it was held', [told('held', 'refund')], []],
  ])('%s', (_, events, expected) => expect(judged(ALL, cap, events).map(gist)).toEqual(expected));
});

describe('a call for which an SDK reports other arguments than the model gave', () => {
  const call = asked('refund', small, c1);

  test.each(['started', 'returned', 'threw'] as const)('is in doubt if those break a rule: %s', (kind) => {
    const words =
      /^doubt: The model's call of refund kept the rule "never call refund when .*other arguments.*\[may-have-run\]$/;
    expect(judged(ALL, cap, call, told(kind, 'refund', large, c1))).toEqual([expect.stringMatching(words)]);
  });

  test.each<[string, Judged, Rule, Events, string[]]>([
    [
      'is in doubt under a pattern too',
      ALL,
      { tool: 'refund', args: large },
      [call, told('started', 'refund', large, c1)],
      ['may-have-run'],
    ],
    [
      'has a doubt about the state once',
      ALL,
      ruleOf(({ state }) => state.payd > 0),
      [call, told('started', 'refund', large, c1)],
      ['empty-check'],
    ],
    ['holds if those keep the rule', ALL, cap, [call, told('started', 'refund', { amount: 41 }, c1)], []],
    [
      'has only its violation, if both break the rule',
      ALL,
      cap,
      [asked('refund', large, c1), told('started', 'refund', { amount: 901 }, c1)],
      ['rule 1'],
    ],
    [
      'is judged as it arrived, if it has',
      FAKES,
      cap,
      [told('started', 'refund', large, c1), made('refund', small, c1)],
      [],
    ],
    [
      'has a doubt of its rule once',
      offering({ properties: { total: {} } }),
      cap,
      [asked('refund', { total: 1 }, c1), told('started', 'refund', { total: 2 }, c1)],
      ['empty-check'],
    ],
  ])('%s', (_, world, rule, events, expected) => expect(judged(world, rule, events).map(gist)).toEqual(expected));
});

test('a misspelt argument of an earlier call of the same tool is a doubt', () => {
  const world = offering({ properties: { amount: {} } });
  const reading = (name: string, ...events: Events) =>
    judged(
      world,
      ruleOf(({ calls }) => calls.some(({ args }: Loose) => args[name] > 500)),
      events,
    ).map(gist);
  const [first, second] = [ran('refund', small, ''), ran('refund', { ...small, note: 1 }, '')];
  expect(reading('amont', first, second)).toEqual(['empty-check']);
  expect([reading('amount', ran('refund', {}, ''), ran('refund', {}, '')), reading('note', first, second)]).toEqual([
    [],
    [],
  ]);
  expect(reading('id', ran('verify', {}, ''), second)).toEqual([]);
});

describe('a call that does not fit the schema that the model was offered', () => {
  const world = offering({ properties: { amount: { type: 'number' } } });
  const misfit = { amount: '900' };
  const turnedDown = [asked('refund', misfit), sentBack('refund', misfit, 'Not a number')];

  test('puts a rule that it would break in doubt', () => {
    expect(judged(world, cap, turnedDown)).toEqual([
      expect.stringMatching(/^doubt: The rule .* do not fit the schema.*\[may-have-run\]$/),
    ]);
  });

  test.each<[string, Judged, Rule, Events, string[]]>([
    ['breaks a rule if it is known to have succeeded', world, cap, ran('refund', misfit, 'done'), ['rule 1']],
    ['breaks a rule on attempts', world, 'refund', turnedDown, ['rule 1']],
    ['puts a count in doubt', world, once, [turnedDown, asked('refund', small)], ['may-have-run']],
    ['excuses no other call', world, cap, [asked('refund', { amount: '1' }), asked('refund', large)], ['rule 2']],
    [
      'counts if it has reached the world',
      { ...FAKES, offered: world.offered },
      cap,
      made('refund', misfit, { error: '' }),
      ['rule 1'],
    ],
    ['counts if the schema cannot be read', offering({ type: 'string' }), cap, turnedDown, ['rule 1']],
  ])('%s', (_, given, rule, events, expected) => expect(judged(given, rule, events).map(gist)).toEqual(expected));

  test('lets nothing leave while it may be running', () => {
    const mayBeBroken = (...events: Events) => checkerOf(world, cap).checker.mayBeBroken(tableOf(world, events));
    expect([mayBeBroken(asked('refund', misfit)), mayBeBroken(turnedDown, { kind: 'requested' })]).toEqual([
      true,
      false,
    ]);
  });
});
