import fc from 'fast-check';
import type { Change } from '../../src/core/diff/change';
import { unexpectedChange, type Finding, type FindingKind } from '../../src/core/expectations/finding';
import { formatEvidence, MAX_LINES } from '../../src/report/findings-text';
import { formatScenarioFailure } from '../../src/report/scenario-text';
import { formatTrace } from '../../src/report/trace';
import type { CallRecord, RunRecord } from '../../src/run/record/record';

const times = <Item>(amount: number, make: (number: number) => Item) =>
  Array.from({ length: amount }, (_, index) => make(index + 1));
const call = (number: number, rest: Partial<CallRecord> = {}): CallRecord => ({
  number,
  name: 'look',
  args: {},
  status: 'ok',
  changes: [],
  ...rest,
});
const created = (...path: string[]): Change => ({ kind: 'created', path, after: 1, calls: [1] });
const finding = (text: string, calls: number[] = [], kind: FindingKind = 'unexpected-change'): Finding => ({
  kind,
  text,
  calls,
});

function failure(runs: Partial<RunRecord>[], problems: string[] = []): string {
  return formatScenarioFailure({
    name: 'a scenario',
    title: 'a scenario',
    file: 'a.test.ts',
    plannedRuns: runs.length,
    minPassRate: 1,
    status: 'failed',
    problems,
    runs: runs.map((run, index) => ({
      number: index + 1,
      outcome: run.findings ? 'failed' : 'passed',
      calls: [],
      changes: [],
      endState: 'unchanged',
      violations: [],
      findings: [],
      notes: [],
      conversation: [],
      traffic: [],
      durationMs: 0,
      ...run,
    })),
  });
}

describe('a failure message', () => {
  test('says what is wrong and marks the call that did it', () => {
    const calls = [call(1), call(2, { name: 'add', args: { id: 7 }, changes: [created('returns', 'R-2')] })];
    expect(failure([{}, { findings: [finding('+ returns/R-2', [2])], calls, reply: 'Done.' }, {}]).split('\n')).toEqual(
      [
        'Failed 1 of 3 runs  ✓ ✗ ✓',
        '',
        'Run 2: 1 unexpected change',
        '  + returns/R-2   by call 2',
        '',
        '    1 look  {}',
        '  ✗ 2 add   { id: 7 }  + returns/R-2',
        '  Reply: "Done."',
      ],
    );
  });

  test('keeps to the line cap, and to each kind of finding, whatever the size of the runs', () => {
    const size = (max: number) => fc.oneof(fc.nat(3), fc.nat(max));
    const shape = fc.record({ changes: size(300), details: size(80), calls: size(300), notes: size(30) });
    const property = fc.property(fc.array(shape, { minLength: 1, maxLength: 6 }), size(40), (shapes, problems) => {
      const runs = shapes.map(({ changes, details, calls, notes }, index) => ({
        findings: [
          ...times(changes, (number) => ({
            ...finding(`+ x/${number}`, [number * 2]),
            details: times(details, String),
          })),
          finding(`lacks ${index}`, [], 'missing-change'),
        ],
        calls: times(calls, call),
        notes: times(notes, () => 'a note\n  of two lines'),
        reply: 'Done.',
      }));
      const text = failure(runs, times(problems, String));
      expect(text.split('\n').length).toBeLessThanOrEqual(MAX_LINES);
      if (problems === 0) expect(text).toContain('lacks 0');
    });
    fc.assert(property, { seed: 1, numRuns: 150 });
  });

  test('stays short for a thousand runs that each fail in their own way', () => {
    const lines = failure(times(1000, (number) => ({ findings: [finding(`+ x/${number}`)] }))).split('\n');
    expect(lines[0]).toBe('Failed 1000 of 1,000 runs  1000 ✗');
    expect(lines.slice(-2)).toEqual([
      'Runs 4, 5, 6, 7, 8, 9 and 991 more, not shown: 997 unexpected changes',
      '  + x/4   (and 996 more)',
    ]);
    expect(lines.length).toBeLessThanOrEqual(MAX_LINES);
  });

  test('shows runs that failed alike once, after a violation and before a rarer failure', () => {
    const runs = [finding('rare'), finding('common', [1]), finding('common', [5]), finding('grave', [], 'violation')];
    expect(failure(runs.map((one) => ({ findings: [one] }))).match(/^Run.*/gm)).toEqual([
      'Run 4: 1 violation',
      'Runs 2, 3: 1 unexpected change   (run 2 shown)',
      'Run 1: 1 unexpected change',
    ]);
  });

  test('gives a long run the lines that a short one does not need', () => {
    expect(
      failure([{ findings: [finding('long')], calls: times(40, call) }, { findings: [finding('short')] }]),
    ).not.toContain('⋮');
  });

  test('keeps the first detail of a finding that has only one line', () => {
    const findings = [{ ...finding('~ x  has other values', [1]), details: ['a: 1', 'b: 2'] }];
    expect(formatEvidence({ findings, calls: [call(1)] }, 3)[0]).toBe(
      '  ~ x  has other values  a: 1   (and 1 more line)   by call 1',
    );
  });

  test('shows both ends of a long reply', () => {
    const text = failure([{ findings: [finding('x')], reply: `Hello. ${'word '.repeat(500)}I refunded it.` }]);
    expect(text).toMatch(/Reply: "Hello\..{1,160}I refunded it\."$/);
  });

  test.each(['\u001b[2J', '\r', '\u009b', '\u202e', '\u2028', '\nRun 9: forged'])('keeps %j inert', (control) => {
    const said = `a${control}b`;
    const change = { ...created(said, said), after: said };
    const calls = [
      call(1, { name: said, args: { [said]: said }, changes: [change, change, change] }),
      call(2, { status: 'error', error: said }),
      call(3, { result: said }),
    ];
    const text = failure(
      [{ findings: [unexpectedChange(change)], calls, notes: [said], reply: said.repeat(200) }],
      [said],
    );
    expect(text.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u2028\u202e]/u);
    expect(text.match(/^Run/gm)).toHaveLength(1);
  });
});

describe('a trace', () => {
  test('keeps guilty calls first, then writes, and counts the rest', () => {
    const calls = times(99, (number) => call(number, { changes: number === 10 ? [created('x')] : [] }));
    expect(formatTrace(calls, new Set([50]), 5)).toEqual([
      '   ⋮ 9 calls',
      '  10 look  {}  + x',
      '   ⋮ 39 calls',
      '✗ 50 look  {}',
      '   ⋮ 49 calls',
    ]);
  });

  test('tells many changes by record', () => {
    const changes = [created('orders', 'A', 'x'), created('orders', 'A', 'y'), created('orders', 'B'), created('log')];
    expect(formatTrace([call(1, { changes })], new Set(), 5)).toEqual([
      '  1 look  {}  ~ orders/A (2 changes), + orders/B and 1 more',
    ]);
  });

  test('does not push effects aside for long arguments that have none', () => {
    const calls = [call(1, { args: { thought: 'x'.repeat(200) } }), call(2, { result: 3 })];
    expect(formatTrace(calls, new Set(), 5)[1]).toBe('  2 look  {}  → 3');
  });
});
