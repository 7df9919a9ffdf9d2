import { describeComparison } from '../../src/report/subjects/comparison';
import { printTerminal } from '../../src/report/document/terminal';
import { summaryBlocks } from '../../src/report/summary-markdown';
import { formatSummary } from '../../src/report/summary-text';
import { groupCauses } from '../../src/report/results/causes';
import { compareResults } from '../../src/report/results/compare';
import { firstDivergence } from '../../src/report/results/outcomes';
import type { CallRecord, RunRecord } from '../../src/run/record/record';
import { assembleResults } from '../../src/report/results/summarize';
import { callsOf, runOf, scenarioOf } from './records';

type Finding = RunRecord['findings'][number];
const finding = (kind: Finding['kind'], calls: number[] = [], text = '+ refunds  was not created'): Finding => ({
  kind,
  text,
  calls,
});
const paying = (call: CallRecord): CallRecord =>
  call.name === 'pay' ? { ...call, changes: [{ kind: 'created', path: ['refunds', 0], calls: [call.number] }] } : call;
const failed = (findings: Finding[], more: Partial<RunRecord> = {}) =>
  runOf('✗', 1, { calls: callsOf('think', 'close'), findings, ...more });
const PASSING = runOf('✓', 2, { calls: callsOf('read', 'pay').map(paying) });
const VIOLATION = { kind: 'rule', rule: 'never call close', message: '', call: 2, tool: 'close' } as const;

test.each<[RunRecord, string[]]>([
  [failed([finding('unexpected-change', [2]), finding('unexpected-change', [2])]), ['extra close']],
  [failed([finding('wrong-value', [2]), finding('reply')]), ['wrong close', 'wrong reply']],
  [failed([finding('missing-change')]), ['missing pay']],
  [failed([finding('missing-change', [], '~ orders/B-7  did not happen')]), ['missing change in orders']],
  [failed([finding('missing-call', [], 'read was never called')]), ['missing read']],
  [failed([finding('unexpected-change', [0])]), ['a write outside any tool call']],
  [
    failed([finding('violation', [2]), finding('unexpected-change', [2])], { violations: [VIOLATION] }),
    ['broke the rule: never call close'],
  ],
  [
    failed([finding('unexpected-change', [2])], { wrongWrites: [{ tool: 'close', how: 'wrong', call: 2 }] }),
    ['wrong close'],
  ],
  [failed([finding('crash', [], 'the agent threw Error: no B-7')]), ['the agent threw Error: no …']],
])('case %# has its causes', (run, texts) => {
  expect(groupCauses([scenarioOf('', { runs: [run, PASSING] })]).map(({ text }) => text)).toEqual(texts);
});

const EXTRA = failed([finding('unexpected-change', [2])]);
const suite = (extra: number, size = 5) =>
  assembleResults(
    Array.from({ length: size }, (_, at) =>
      scenarioOf('', {
        name: `case ${at}`,
        status: at < extra ? 'failed' : 'passed',
        runs: [at < extra ? EXTRA : PASSING],
      }),
    ),
    [],
  );

test('the largest comes first, with its plainest run, and what is expected to fail or has errored is no cause', () => {
  const mixed = failed([finding('unexpected-change', [2]), finding('timeout')]);
  const scenarios = [mixed, EXTRA].map((run) => scenarioOf('', { name: 'twin', runs: [run] }));
  expect(groupCauses([...scenarios, scenarioOf('✗', { expectedToFail: true }), scenarioOf('!')])).toEqual([
    {
      text: 'extra close',
      tool: 'close',
      runs: [
        { scenario: 'twin', run: 1, nth: 2 },
        { scenario: 'twin', run: 1 },
      ],
    },
    { text: 'timed out', runs: [{ scenario: 'twin', run: 1 }] },
  ]);
});

test('summaries lead with the causes, and that of a large suite is folded', () => {
  expect(formatSummary(suite(2))).toMatch(
    /^Agent scenarios\n\nCause of 2 failed runs\n +Runs +Cause +As in\n +2 +extra close +case 0, run 1\n[^]*pass .*case 4/,
  );
  expect(summaryBlocks(suite(2))[1]).toContain('| 2 | `extra close` | `case 0`, run 1 |');
  expect(formatSummary(suite(0))).not.toContain('Cause');
  const large = formatSummary(suite(300, 1000));
  expect([large.split('\n').length < 40, large]).toEqual([
    true,
    expect.stringMatching(/280 more[^]*700 passing scenarios not listed/),
  ]);
});

test('compare says which causes grew', () => {
  const grown = (base: number, head: number) =>
    /Causes that grew: 1\n +(.*)/.exec(
      printTerminal(describeComparison(compareResults(suite(base), suite(head)))),
    )?.[1];
  expect([grown(1, 3), grown(0, 1), grown(2, 2), grown(3, 1)]).toEqual([
    'extra close: 1 → 3 runs',
    'extra close: 0 → 1 run',
    undefined,
    undefined,
  ]);
});

test('a run parts from a passing one at its guilty call, or at the write that it lacks', () => {
  const wrong = failed([finding('wrong-value', [2])], {
    calls: callsOf('think', 'pay').map((call) => ({ ...call, args: { n: 9 } })),
  });
  expect(firstDivergence(wrong, [PASSING])).toEqual({ passingRun: 2, own: wrong.calls[1], other: PASSING.calls[1] });
  expect(firstDivergence(EXTRA, [PASSING])).toEqual({ passingRun: 2, own: EXTRA.calls[1] });
  expect(firstDivergence(failed([finding('missing-change')]), [PASSING])).toEqual({
    passingRun: 2,
    other: PASSING.calls[1],
  });
});
