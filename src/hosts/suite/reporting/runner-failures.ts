import type { ScenarioRecord } from '../../../run/record/record';

/** The part of the runner's result for one test file that is checked against the journal. */
export interface FileResult {
  testFilePath: string;
  testExecError?: { message: string; stack?: string | null };
  failureMessage?: string | null;
  testResults: TestResult[];
}

interface TestResult {
  title: string;
  fullName: string;
  status: string;
  failureMessages: string[];
}

interface Declared {
  title: string;
  position?: number;
  record?: ScenarioRecord;
}

interface Failures<Entry> {
  /** Scenarios that the runner failed, though they passed or never started. `isShared`: it may have failed a namesake. */
  failures: { entry: Entry; test: TestResult; isShared: boolean }[];
  /** Scenarios that were either skipped or failed. */
  doubtful: Entry[];
}

/** 0 for a scenario that accounts for a failure by itself. */
const rank = ({ record }: Declared) => (!record ? 2 : record.status === 'passed' ? 1 : 0);

/** Exact. `undefined` where the environment gave no positions, or something has since rearranged the runner's results. */
export function failuresByPosition<Entry extends Declared>(
  entries: readonly Entry[],
  tests: readonly TestResult[],
): Failures<Entry> | undefined {
  const failures: Failures<Entry>['failures'] = [];
  for (const entry of entries) {
    const test = tests[entry.position ?? -1];
    if (!test || test.title !== entry.title) return undefined;
    if (test.status === 'failed' && rank(entry) > 0) failures.push({ entry, test, isShared: false });
  }
  return { failures, doubtful: [] };
}

/** Where tests share a name, this errs on the red side. */
export function failuresByName<Entry extends Declared>(
  entries: readonly Entry[],
  tests: readonly TestResult[],
): Failures<Entry> {
  const names = new Set(tests.map(({ fullName }) => fullName.trim()));
  const unclaimed = tests.filter(({ status }) => status !== 'passed');
  const found: Failures<Entry> = { failures: [], doubtful: [] };
  for (const entry of entries.toSorted((one, other) => rank(one) - rank(other))) {
    const name = entry.record?.name.trim();
    const fits = (test: TestResult) =>
      name !== undefined && names.has(name) ? test.fullName.trim() === name : test.title === entry.title;
    const take = (status: string) => {
      const at = unclaimed.findIndex((test) => test.status === status && fits(test));
      return at === -1 ? undefined : unclaimed.splice(at, 1)[0];
    };
    const wasSkipped = !entry.record && take('pending') !== undefined;
    const test = take('failed');
    if (test && wasSkipped) found.doubtful.push(entry);
    else if (test && rank(entry) > 0) {
      found.failures.push({ entry, test, isShared: tests.some((other) => other.status === 'passed' && fits(other)) });
    }
  }
  return found;
}
