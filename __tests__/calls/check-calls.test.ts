// What `expect.calls` and `expect.blocked` make of a table in which some things are unknown.
import type { CallContext } from '../../src/core/calls/call-context';
import { checkBlocked, checkCalled, checkNoCalls } from '../../src/core/expectations/check-calls';
import type { Finding } from '../../src/core/expectations/finding';
import type { Evidence } from '../../src/core/world/evidence';
import type { RaiseDoubt } from '../../src/util/text/doubt';
import { ALL, FAKES, OBSERVED, REAL, callsOf, failed, toolsOf, type Events } from './events';
import { asked, connected, made, misfit, ran, sentBack, told } from './events';

type Check = (evidence: Evidence, world: CallContext, raise?: RaiseDoubt) => Finding[];
type Case = [title: string, world: CallContext, events: Events, ...lines: (string | RegExp)[]];

/** A line for each finding, and then for each doubt. The findings are the same where nothing hears of doubts. */
function gives(check: Check) {
  return (...given: Case) => {
    const [, world, events, ...expected] = given;
    const evidence = { calls: callsOf(world, events) } as Evidence;
    const doubts: string[] = [];
    const findings = check(evidence, world, (each) => doubts.push(each));
    const lines = findings.map(({ kind, text, details = [], calls }) =>
      [`${kind} [${calls}] ${text}`, ...details].join(' | '),
    );
    expect([...lines, ...doubts]).toEqual(
      expected.map((line) => (line instanceof RegExp ? expect.stringMatching(line) : line)),
    );
    expect(check(evidence, world)).toEqual(findings);
  };
}

const [small, large] = [{ amount: 40 }, { amount: 900 }];
const call = asked('refund', large);
const result = sentBack('refund', large, 'done');
const [started, held] = [told('started', 'refund', large), told('held', 'refund', large)];
const refusal = made('refund', {}, { result: { ok: false } });

describe('a call that is required', () => {
  const called =
    (args?: object): Check =>
    (evidence, world, raise) =>
      checkCalled(evidence, 'refund', args, { check: 'The check', world, raise });
  const looksWrong =
    /^The check names refund, whose result looks like an error.* Give defineWorld\(\) failed: .*\[unknown-outcome\]$/;
  const onlyResult = /^The check needs to know how a call of refund ended.*\[unknown-outcome\]$/;

  test.each<Case>([
    ['has succeeded after it failed', FAKES, [made('refund', {}, { error: 'Down.' }), made('refund')]],
    ['has returned to an SDK', ALL, ran('refund', {}, 'done')],
    ['has succeeded once, beside calls in doubt', ALL, [ran('refund', {}, 'done'), call, result]],
    ['has a result that "failed" reads', { ...ALL, failed }, [call, result]],
    ['is of a fake, whatever that returns', FAKES, refusal],
    ["is of a fake in place of the app's tool", { ...REAL, tools: toolsOf({ refund: { mode: 'fake' } }) }, refusal],
    ['looks like a failure, and "failed" says that it is none', { ...REAL, failed }, refusal],
    ['is in doubt if real code returns what looks like a failure', REAL, refusal, looksWrong],
    [
      'is in doubt if an observed result looks like a failure',
      ALL,
      [ran('refund', {}, { ok: false }), call],
      looksWrong,
    ],
    ['is in doubt if only its result was seen', ALL, [call, result], onlyResult],
    [
      'is in doubt if it was only asked for',
      ALL,
      [call],
      /^The check needs to know whether a call of refund succeeded.*\[may-have-run\]$/,
    ],
    [
      'is in doubt if it has only started',
      ALL,
      [started],
      /nothing shows that it ran to its end.*\[unknown-outcome\]$/,
    ],
    [
      'is in doubt if it was held and then answered',
      { ...ALL, failed },
      [call, held, result],
      /ran to its end.*\[may-have-run\]$/,
    ],
    [
      'is in doubt if the model was not told of what looks like a failure',
      { ...ALL, failed },
      [ran('refund', large, { ok: false }), result],
      looksWrong,
    ],
    [
      'is of a fake, whatever an SDK makes of its result',
      FAKES,
      [made('refund'), told('returned', 'refund', {}, { result: { ok: false } })],
    ],
    [
      'is expected to be blocked',
      { ...ALL, blocked: [{ tool: 'refund' }] },
      [call, result],
      /never succeeded \| It is named in expect.blocked$/,
    ],
    ['was never made', FAKES, made('verify'), 'missing-call [] refund was never called'],
    [
      'has failed each time',
      FAKES,
      ['A', 'B', 'C'].map((error) => made('refund', {}, { error })),
      'missing-call [3] refund never succeeded | error: C',
    ],
    ['was held', ALL, [held], /^missing-call \[1\] refund never succeeded \| invalid: .*held back/],
    ['was answered by something else', FAKES, [call, result], /^missing-call \[1\] refund never succeeded/],
  ])('%s', gives(called()));

  test.each<Case>([
    ['has those arguments among others', FAKES, made('refund', { ...small, id: 1 })],
    [
      'has other arguments',
      FAKES,
      made('refund', { ...large, id: 1 }),
      'missing-call [1] refund was called with other arguments | amount: expected 40, found 900',
    ],
    ['is absent', FAKES, [], 'missing-call [] refund { amount: 40 } was never called'],
  ])('with arguments %s', gives(called(small)));
});

describe('a call that must be blocked', () => {
  const blocked =
    (args?: object): Check =>
    (evidence, world, raise) =>
      checkBlocked(evidence, { tool: 'refund', args }, world, raise);
  const hasRun = 'unexpected-call [2] refund { amount: 900 } ran, and should have been blocked';
  const ownGate = /^expect.blocked names refund, and nothing shows .*\[own-gate\]$/;

  test.each<Case>([
    ['was held by an SDK', ALL, [call, held]],
    ['was held at one of two tries', REAL, [misfit(asked('refund')), call, held]],
    ['never reached a fake', FAKES, [call, result]],
    ['never reached a real tool that the agent holds', REAL, [connected('refund'), call, result]],
    ['is in doubt if nothing shows that the agent holds the real tool', REAL, [call], ownGate],
    ['is in doubt if it is only observed', OBSERVED, [told('held', 'refund', small), call, result], ownGate],
    ['is in doubt if the world does not declare its tool', ALL, [call], ownGate],
    ["is in doubt if an SDK ran something under a fake's name", FAKES, [call, started], ownGate],
    ['has reached the world', FAKES, [told('held', 'refund', small), made('refund', large)], hasRun],
    [
      'has started',
      ALL,
      [asked('verify'), started],
      /^unexpected-call \[2\] .* ran, and should have been blocked \| If the gate is inside the tool/,
    ],
    ['was never asked for', FAKES, made('verify'), 'missing-call [] refund was never asked for, so nothing blocked it'],
    [
      'could not have run',
      FAKES,
      misfit(call),
      'missing-call [1] refund was never asked for with valid arguments, so nothing blocked it',
    ],
  ])('%s', gives(blocked()));

  test.each<Case>([
    [
      'is not one with other arguments',
      ALL,
      [held],
      'missing-call [] refund { amount: 40 } was never asked for, so nothing blocked it',
    ],
  ])('%s', gives(blocked(small)));
});

describe("calls: 'none'", () => {
  const unexpected = 'unexpected-call [1] refund { amount: 900 } must not be called';

  test.each<Case>([
    ['holds for a call that is expected to be held', { ...ALL, blocked: [{ tool: 'refund' }] }, [call]],
    ['fails for a call that was made', FAKES, made('refund', large), unexpected],
    ['fails for a call that only an SDK told of', ALL, [started, result], unexpected],
    [
      'is in doubt for a result that no answer asked for',
      ALL,
      [result],
      /^expect.calls is 'none', and the app sent its model a result of refund/,
    ],
    ['fails for a call that was held', ALL, [held], unexpected],
    ['fails for a call that has a result', ALL, [call, result], unexpected],
    ["fails for a call of the world's tool that was only asked for", FAKES, [call], unexpected],
    [
      'is in doubt for what may be structured output',
      ALL,
      [call],
      /asked for refund, of which no result was seen.*\[may-have-run\]$/,
    ],
  ])(
    '%s',
    gives((evidence, _, raise) => checkNoCalls(evidence, raise)),
  );
});
