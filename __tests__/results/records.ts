import type { FindingKind } from '../../src/core/expectations/finding';
import type { CallRecord, Results, RunRecord, ScenarioRecord } from '../../src/run/record/record';
import { assembleResults } from '../../src/report/results/summarize';
import { outcomeOf, statusOf } from '../../src/run/record/verdict';

const KINDS: Record<string, FindingKind[]> = {
  '✓': [],
  '✗': ['assertion'],
  '!': ['provider'],
  V: ['violation'],
  A: ['author'],
  L: ['late-call'],
};

export const findingsOf = (kinds: FindingKind[]) => kinds.map((kind) => ({ kind, text: kind, calls: [] }));

export function runOf(mark: string, number: number, options: Partial<RunRecord> = {}): RunRecord {
  const findings = findingsOf(KINDS[mark]!);
  return {
    number,
    outcome: outcomeOf({ findings }),
    findings,
    calls: [],
    changes: [],
    endState: 'unchanged',
    violations: mark === 'V' ? [{ kind: 'rule', rule: 'no refund', message: 'refunded', call: 1, tool: 'refund' }] : [],
    notes: [],
    conversation: [],
    traffic: [],
    durationMs: 0,
    ...options,
  };
}

export function callsOf(...names: string[]): CallRecord[] {
  return names.map((name, index) => ({ number: index + 1, name, args: {}, status: 'ok', changes: [] }));
}

/** A scenario with one run for each mark. */
export function scenarioOf(marks: string, options: Partial<ScenarioRecord> = {}): ScenarioRecord {
  const runs = [...marks].map((mark, index) => runOf(mark, index + 1));
  const record = {
    name: marks,
    title: options.name ?? marks,
    file: 'a.test.ts',
    plannedRuns: runs.length,
    minPassRate: 1,
    problems: [],
    runs,
    ...options,
  };
  return { ...record, status: statusOf(record) };
}

/** Results with a scenario for each name. */
export function resultsOf(marksByName: Record<string, string>, problems: string[] = []): Results {
  const scenarios = Object.entries(marksByName).map(([name, marks]) => scenarioOf(marks, { name }));
  return assembleResults(scenarios, problems);
}
