import { assess } from '../../src/run/checks/assess';
import type { Expected } from '../../src/run/checks/expected';
import type { LogEntry } from '../../src/run/checks/run-log';
import type { FindingKind } from '../../src/core/expectations/finding';

const finding = (kind: FindingKind, text: string = kind) => ({ kind, text, calls: [] });
const found = (kind: FindingKind, text?: string): LogEntry => ({ kind: 'finding', finding: finding(kind, text) });
const NO_ANSWER = { kind: 'no-answer', reason: 'It was down.' } as const;
const evidence: any = { calls: [], changes: [] };
const finished = (more = {}): LogEntry => ({
  kind: 'finished',
  evidence,
  replies: [''],
  exchanges: [],
  unfired: [],
  hadWorld: true,
  bodyReadWorld: false,
  ...more,
});
const judged = (pass: boolean): LogEntry => ({
  kind: 'judged',
  judgements: [{ criterion: 'kind', pass, reason: 'So.' }],
});
const CLOSED: LogEntry = {
  ...{ kind: 'closed', evidence, exchanges: [], isScripted: false, hasFailed: false, wasGivenUp: false },
  ...{ unknownTools: [], offered: new Map(), replies: [''], bodyReadReply: false, unreached: [] },
};

const GATED = { tools: new Map([['pay', {}]]), rules: [], blocked: [{ tool: 'pay' }] } as never;

const planOf = (more: Partial<Expected> = {}, ...kinds: FindingKind[]): Expected => ({
  spec: { agent() {} },
  blueprint: { tools: new Map(), rules: [], blocked: [] } as never,
  acknowledged: [],
  check: () => ({ findings: kinds.map((kind) => finding(kind)), notes: [] }),
  ...more,
});

function thrower(): never {
  throw new Error('A mistake.');
}

test.each<[string, LogEntry[], Expected, string, FindingKind[]]>([
  ['nothing wrong', [finished(), judged(true), CLOSED], planOf(), 'passed', []],
  ['a missed expectation', [finished(), CLOSED], planOf({}, 'reply'), 'failed', ['reply']],
  [
    'one that the body found too',
    [found('assertion', 'reply'), finished(), CLOSED],
    planOf({}, 'reply'),
    'failed',
    ['assertion'],
  ],
  ['a check that throws', [finished(), CLOSED], planOf({ check: thrower }), 'failed', ['author']],
  ['an unmet criterion', [finished(), judged(false), CLOSED], planOf(), 'failed', ['judge']],
  ['an unfired fault', [finished({ unfired: ['It'] }), CLOSED], planOf(), 'failed', ['unfired-fault']],
  ['one that may be left', [finished({ unfired: ['It'] }), CLOSED], planOf({ mayLeaveFaults: true }), 'passed', []],
  [
    'a gate that had no tools',
    [finished({ hadWorld: false }), CLOSED],
    planOf({ blueprint: GATED }),
    'failed',
    ['author'],
  ],
  ['a gate that had them', [finished(), CLOSED], planOf({ blueprint: GATED }), 'passed', []],
  ['a crash for want of an answer', [found('crash'), NO_ANSWER, CLOSED], planOf(), 'errored', ['provider']],
  ['a violation before it', [found('violation'), NO_ANSWER, CLOSED], planOf(), 'failed', ['violation', 'provider']],
  [
    'a violation of a run that was taken for another',
    [found('violation'), { ...NO_ANSWER, isCrossed: true }, CLOSED],
    planOf(),
    'errored',
    ['provider'],
  ],
  ['a departure', [finished(), CLOSED, { kind: 'departure', reason: 'So.' }], planOf(), 'errored', ['provider']],
  ['a late call', [finished(), CLOSED, found('late-call')], planOf(), 'failed', ['late-call']],
  [
    'a late call after no answer',
    [NO_ANSWER, CLOSED, found('late-call')],
    planOf(),
    'failed',
    ['provider', 'late-call'],
  ],
  ['a failed clean-up', [finished(), { kind: 'failed-clean-up', reason: 'Busy.' }, CLOSED], planOf(), 'passed', []],
  ['a log with no end', [CLOSED], planOf(), 'failed', ['author']],
])('%s', (_, log, plan, outcome, kinds) => {
  const assessment = assess(Object.freeze(log), plan);
  expect([assessment.outcome, assessment.findings.map(({ kind }) => kind)]).toEqual([outcome, kinds]);
  expect(assess(log, plan)).toEqual(assessment);
});

test("the author's checks are made once, however often the log is assessed", () => {
  const check = jest.fn(() => ({ findings: [], notes: [] }));
  const log = [finished()];
  for (const more of [[], [CLOSED], [CLOSED, found('late-call')]]) assess([...log, ...more], planOf({ check }));
  expect(check).toHaveBeenCalledTimes(1);
});

test('the signs of an empty pass are given only for a pass', () => {
  expect(assess([finished(), CLOSED], planOf()).doubts).toEqual([expect.stringContaining('asked no model')]);
  expect(assess([finished(), CLOSED], planOf({}, 'reply')).doubts).toEqual([]);
});

test('all that a log says reaches the assessment', () => {
  const [wrongWrites, nextStep] = [[{ tool: 'add', how: 'extra' }], { purpose: 'To', command: 'go' }] as any[];
  const check: Expected['check'] = (_, __, raise) => {
    raise?.('Of the check [empty-check]');
    return { findings: [], notes: ['Of the check'], wrongWrites };
  };
  const log: LogEntry[] = [
    { kind: 'doubt', doubt: 'Twice [tool-bug]' },
    { kind: 'doubt', doubt: 'Twice [tool-bug]' },
    { kind: 'note', text: 'Of the run' },
    finished(),
    judged(false),
    { kind: 'failed-clean-up', reason: 'Busy.' },
    CLOSED,
    { kind: 'next-step', nextStep },
  ];
  expect(assess(log, planOf({ check }))).toEqual({
    outcome: 'failed',
    findings: [{ kind: 'judge', text: 'not met: kind', details: ['So.'], calls: [] }],
    judgements: [{ criterion: 'kind', pass: false, reason: 'So.' }],
    notes: ['Of the run', 'Of the check'],
    doubts: ['Twice [tool-bug]', 'Of the check [empty-check]'],
    advice: [expect.stringMatching(/left behind: Busy\.$/)],
    wrongWrites,
    nextStep,
  });
});

test('and nothing else does', () => {
  const bare = { notes: [], doubts: [], advice: [] };
  const check = () => ({ findings: [], notes: [], wrongWrites: [] });
  expect(assess([finished()], planOf({ check }))).toStrictEqual({ outcome: 'passed', findings: [], ...bare });
  expect(assess([finished()], planOf({ check: thrower }))).toStrictEqual({
    outcome: 'failed',
    findings: [finding('author', 'A mistake.')],
    ...bare,
  });
});

test.each<[LogEntry[], Partial<Expected>, string[]]>([
  [[{ kind: 'note', text: 'So' }, CLOSED], {}, ['were not checked']],
  [[found('crash'), CLOSED], {}, ['crash']],
  [[finished({ hadWorld: false })], { blueprint: GATED }, ['expect.blocked needs']],
  [[finished({ hadWorld: false })], {}, []],
  [[finished({ hadWorld: false })], { blueprint: GATED, spec: {} }, []],
  [[finished({ evidence: { calls: [{}, {}] } })], { spec: { budget: { calls: 1 } } }, ['2 calls']],
])('a finding says its cause: %#', (log, plan, phrases) => {
  const texts = assess(log, planOf(plan)).findings.map(({ text }) => text);
  expect(texts).toEqual(phrases.map((phrase) => expect.stringContaining(phrase)));
});
