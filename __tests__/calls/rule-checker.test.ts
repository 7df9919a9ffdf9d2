import { OUTSIDE } from '../../src/core/diff/change';
import { checkStartingState, compileInvariants, type Invariant } from '../../src/core/rules/rule-checker';
import {
  ALL,
  FAKES,
  UNREADABLE,
  asked,
  callsOf,
  made,
  replied,
  sentBack,
  tableOf,
  told,
  user,
  wrote,
  type Events,
} from './events';
import { checkerOf, gist, judged, type Judged, type Loose, type Rule } from './judging';

const solvent: Invariant = ['solvent', ({ paid }: Loose) => paid < 100];

describe('a verdict', () => {
  test('has each rule that a call breaks, once for each reason', () => {
    const rules = [
      'verify',
      'refund',
      'refund',
      { tool: 'refund', reason: 'ask first' },
      { tool: ['verify', 'refund'] },
    ];
    const { checker } = checkerOf(ALL, ...rules);
    const violation = {
      kind: 'rule',
      rule: 'never call refund',
      message: 'refund must never be called',
      call: 1,
      tool: 'refund',
    };
    const violations = [
      violation,
      { ...violation, message: 'refund must never be called: ask first' },
      { ...violation, rule: 'never call verify or refund' },
    ];
    expect(checker.judge(callsOf(ALL, asked('refund'))[0]!, [])).toEqual({ violations, doubts: [], mistakes: [] });
  });

  test('counts a call by its name without a namespace', () => {
    expect(judged(ALL, 'refund', asked('shop.refund', {}, { alias: 'refund' })).map(gist)).toEqual(['rule 1']);
  });

  test('leaves out a call that is expected to be held back', () => {
    expect(judged({ ...ALL, blocked: [{ tool: 'refund' }] }, 'refund', asked('refund'))).toEqual([]);
  });

  test('is in doubt about unreadable arguments beside a rule that needs none', () => {
    const { checker } = checkerOf(ALL, 'refund', { tool: 'refund', moreThan: 1 });
    const [call] = callsOf(ALL, asked('refund', '{', UNREADABLE), sentBack('refund', '{', ''));
    expect(checker.judge(call!, []).doubts).toHaveLength(1);
  });
});

describe('a verdict is told', () => {
  const [first, second] = [made('refund', { id: 1 }), made('refund', { id: 2 })];

  /** What has been told after each event, and then at the end of the run. */
  function culpritsAfter(world: Judged, events: Events[number][]) {
    const { checker, heard } = checkerOf(world, 'refund');
    const after = (count: number, isComplete?: true) => {
      checker.report(tableOf(world, events.slice(0, count)), isComplete);
      expect(heard.map(gist)).toEqual(checker.violations.map(({ call }) => `rule ${call}`));
      return checker.violations.map(({ call }) => call).join('');
    };
    return [...events.map((_, at) => after(at + 1)), after(events.length, true)];
  }

  test('once, as its call starts', () => {
    expect(culpritsAfter(FAKES, [...first, ...second])).toEqual(['', '1', '1', '1', '12', '12', '12']);
  });

  test('only when all earlier calls have ended', () => {
    expect(culpritsAfter(FAKES, [first.slice(0, 2), second, first[2]])).toEqual(['1', '1', '12', '12']);
  });

  test('at the end of the run, for an observed call', () => {
    expect(culpritsAfter(ALL, [asked('refund'), sentBack('refund', {}, '')])).toEqual(['', '', '1']);
  });

  test('with the mistake of a "failed" that gave no answer, once', () => {
    const world = { ...FAKES, failed: () => JSON.parse('{') };
    const { checker, heard } = checkerOf(world);
    const table = tableOf(world, made('verify'), made('refund', {}, { result: 1 }));
    for (const isComplete of [false, true]) checker.report(table, isComplete);
    expect(heard).toEqual([expect.stringMatching(/^predicate-mistake 2: The world's "failed", for refund, threw/)]);
  });
});

describe('a rule may be broken, so that nothing may leave,', () => {
  const blocked = { ...ALL, blocked: [{ tool: 'refund' }] };
  const once = { tool: 'refund', moreThan: 1 };
  const afterPayment = { tool: 'refund', when: ({ state }: Loose) => state.paid > 0 };
  const [call, partial] = [asked('refund'), asked('refund', {}, { isPartial: true })];
  const left = [call, replied, wrote([]), user()];

  test.each<[string, Judged, Rule[], Events, boolean]>([
    ['by a call that was asked for', ALL, ['refund'], [asked('verify'), call], true],
    ['not by a call of another tool', ALL, ['verify'], [call], false],
    ['by a second call', ALL, [once], [asked('refund'), call], true],
    ['not by a first call', ALL, [once], [call], false],
    ['by a call that should be held, while it may be running', blocked, ['refund'], [call], true],
    ['not by a call that is held as expected', blocked, ['refund'], [call, told('held', 'refund', {})], false],
    ['by a call that is held unexpectedly', ALL, ['refund'], [call, told('held', 'refund', {})], true],
    ['by a call of an earlier turn, as things stand now', ALL, [afterPayment], [asked('verify'), left], true],
    ['not by a call of an earlier turn that breaks nothing', ALL, [once], left, false],
    [
      'by a call of an earlier turn, after a later call',
      ALL,
      [{ tool: 'refund', when: ({ calls }) => calls.length > 0 }],
      [left, asked('verify')],
      true,
    ],
    ['not by a call of this turn, for its own write', ALL, [afterPayment], [call, wrote([1])], false],
    [
      'not by a call of an earlier turn that is over',
      ALL,
      [afterPayment],
      [call, sentBack('refund', {}, ''), left.slice(1)],
      false,
    ],
    [
      'not by a call of an earlier turn that has arrived',
      FAKES,
      [afterPayment],
      [made('refund'), left.slice(1)],
      false,
    ],
    [
      'by a forbidden tool, before its arguments have come',
      ALL,
      [once, 'refund'],
      [asked('verify', {}, { isPartial: true }), partial],
      true,
    ],
    ['not by another tool, before its arguments have come', ALL, ['verify'], [partial], false],
    ['not by arguments that have not come', ALL, [{ tool: 'refund', when: () => true }], [partial], false],
    ['not by a call that has yet to reach the world', FAKES, ['refund'], [call], false],
  ])('%s', (_, world, rules, events, expected) => {
    const { checker, heard } = checkerOf(world, ...rules);
    expect([checker.mayBeBroken(tableOf(world, events)), heard]).toEqual([expected, []]);
  });

  test('and a call that has been judged is not asked about again', () => {
    const when = jest.fn(() => false);
    const { checker } = checkerOf(FAKES, { tool: 'refund', when });
    const table = tableOf(FAKES, made('refund'));
    checker.report(table);
    expect([checker.mayBeBroken(table), when.mock.calls.length]).toEqual([false, 1]);
  });
});

describe('an invariant', () => {
  const afterWrites = (invariant: Invariant, writers: string[], ...amounts: number[]) => {
    const { checker, heard } = checkerOf({ ...FAKES, invariants: [invariant] });
    const calls = writers.map((name, at) => ({ name, number: at + 1 }));
    for (const paid of amounts) checker.afterWrite(calls, { paid });
    return { heard, violations: checker.violations };
  };

  test('is a function of the state, which the starting state must keep', () => {
    expect([compileInvariants('Test'), compileInvariants('Test', { solvent: solvent[1] })]).toEqual([[], [solvent]]);
    expect(() => compileInvariants('Test', { solvent: true })).toThrow(
      'Test: the invariant "solvent" must be a function',
    );
    expect(() => checkStartingState({ paid: 0 }, [solvent])).not.toThrow();
    expect(() => checkStartingState({ paid: 100 }, [solvent])).toThrow('already breaks the invariant "solvent"');
    expect(() => checkStartingState({}, [['odd', (state: Loose) => !state.other && 'yes']])).not.toThrow();
  });

  test('is broken anew only after it has held again', () => {
    expect(afterWrites(solvent, ['refund'], 0, 100, 200).heard).toHaveLength(1);
    expect(afterWrites(solvent, ['refund'], 100, 0, 200).heard).toHaveLength(2);
  });

  test.each([
    [['refund', 'verify', 'refund'], 'refund or verify', 1, 'refund'],
    [[], 'A write', OUTSIDE, ''],
  ])('blames all calls that may have broken it: %j', (writers, subject, call, tool) => {
    const message = `${subject} broke the invariant "solvent"`;
    expect(afterWrites(solvent, writers, 100).violations).toEqual([
      { kind: 'invariant', rule: 'solvent', message, call, tool },
    ]);
  });

  test.each<[string, (state: Loose) => unknown, RegExp[]]>([
    ['may return a record that it has found', (state) => state, []],
    ['is in doubt if it returns text', () => 'no', [/^doubt: The invariant "sane" returned a text/]],
    ['is in doubt if it reads what the state lacks', ({ payd }) => !payd, [/^doubt: .* reads "payd"/]],
    ['is a mistake if it throws', ({ paid }) => paid.no.such, [/^predicate-mistake 1: The invariant "sane" threw/]],
  ])('%s', (_, holds, expected) => {
    expect(afterWrites(['sane', holds], ['refund'], 0).heard).toEqual(
      expected.map((words) => expect.stringMatching(words)),
    );
  });
});
