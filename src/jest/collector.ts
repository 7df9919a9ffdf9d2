import { relative, sep } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Results, RunRecord, ScenarioRecord } from '../results/record';
import { assembleResults, type Extras } from '../results/summarize';
import { Secrets } from '../text/secrets';
import type { JournalLine } from './journal';
import { unusedRecordings } from './unused-recordings';

/** The part of Jest's result for one test file that is checked against the journal. */
export interface FileResult {
  testFilePath: string;
  testExecError?: { message: string };
  failureMessage?: string | null;
  testResults: { title: string; fullName: string; status: string; failureMessages: string[] }[];
}

export interface Project {
  id: string;
  displayName?: { name: string };
}

interface Entry {
  testPath: string;
  project: string | undefined;
  index: number;
  title: string;
  record?: ScenarioRecord;
}

const UNFINISHED = 'It did not finish: its worker was stopped, or its test file failed.';

/** Builds the results from the journal, and holds them against Jest's own, so that no report is greener than Jest. */
export class Collector {
  private readonly entries = new Map<string, Entry>();
  private readonly fileResults: { result: FileResult; project: Project }[] = [];
  private readonly problems: string[] = [];

  constructor(private readonly rootDir: string) {}

  get troubleAfterTests(): boolean {
    return this.problems.length > 0;
  }

  /** Returns the scenario that the line has ended, if it has. */
  add(line: JournalLine): ScenarioRecord | undefined {
    if (line.type === 'problem') return void this.problems.push(line.message);
    const { testPath, project, index } = line;
    const key = JSON.stringify([project, testPath, index]);
    if (line.type === 'declare') return void this.entries.set(key, { testPath, project, index, title: line.title });
    const entry = this.entries.get(key);
    if (entry && line.type === 'start') {
      entry.record = {
        ...line.header,
        file: this.relative(testPath),
        status: 'errored',
        problems: [UNFINISHED],
        runs: [],
      };
    }
    const record = entry?.record;
    if (!record) return undefined;
    if (line.type === 'run') record.runs[line.run.number - 1] = line.run;
    if (line.type === 'late') Object.assign(record, { status: 'failed', problems: [...record.problems, line.message] });
    return line.type === 'end'
      ? Object.assign(record, { status: line.status, problems: line.problems, warnings: line.warnings })
      : undefined;
  }

  addFileResult(result: FileResult, project: Project): void {
    this.fileResults.push({ result, project });
  }

  /** `anyRan` is false if no scenario ran, or failed to. */
  finish(extras: Extras): { results: Results; anyRan: boolean } {
    const byFile = new Map<string, Entry[]>();
    for (const entry of this.entries.values())
      byFile.set(entry.testPath, [...(byFile.get(entry.testPath) ?? []), entry]);
    const problems = [...this.problems];
    let scenariosLost = false;
    for (const { result, project } of this.fileResults) {
      const entries = (byFile.get(result.testFilePath) ?? []).filter(
        (entry) => (entry.project ?? project.id) === project.id,
      );
      this.reconcile(entries, result, project);
      if (!result.testExecError) continue;
      scenariosLost ||= entries.length > 0;
      problems.push(
        `${this.relative(result.testFilePath)} failed as a whole: ${firstLines(result.testExecError.message || (result.failureMessage ?? ''))}`,
      );
    }

    const scenarios = [...this.entries.values()]
      .sort((one, other) => one.index - other.index)
      .flatMap(({ record }) =>
        record ? [{ ...record, runs: record.runs.filter((run: RunRecord | undefined) => run) }] : [],
      );
    const unused = unusedRecordings(this.fileResults).map((file) => this.relative(file));
    const results = assembleResults(scenarios, problems, {
      ...extras,
      unusedRecordings: unused.length > 0 ? unused.sort() : undefined,
    });
    return { results, anyRan: scenarios.length > 0 || scenariosLost };
  }

  /** A hook can fail a scenario that passed, or keep it from starting. */
  private reconcile(entries: Entry[], { testResults, testFilePath }: FileResult, project: Project): void {
    const failures = testResults.filter(({ status }) => status === 'failed');
    const take = (fits: (failure: (typeof failures)[number]) => boolean) => {
      const at = failures.findIndex(fits);
      return at === -1 ? undefined : failures.splice(at, 1)[0];
    };
    const passedLast = (entry: Entry) => (!entry.record ? 2 : entry.record.status === 'passed' ? 1 : 0);
    for (const entry of entries.toSorted((one, other) => passedLast(one) - passedLast(other))) {
      const failure = take(({ fullName, title }) =>
        entry.record ? fullName.trim() === entry.record.name.trim() : title === entry.title,
      );
      if (failure && passedLast(entry) > 0) {
        const unstarted = {
          name: failure.fullName,
          title: failure.title,
          file: this.relative(testFilePath),
          plannedRuns: 0,
          minPassRate: 1,
          runs: [],
        };
        entry.record = {
          ...(entry.record ?? unstarted),
          status: 'failed',
          problems: [firstLines(failure.failureMessages[0] ?? '')],
        };
      }
      if (entry.record && project.displayName) entry.record.project = project.displayName.name;
    }
  }

  private relative(file: string): string {
    return relative(this.rootDir, file).replaceAll(sep, '/');
  }
}

function firstLines(message: string): string {
  return new Secrets()
    .redact(stripVTControlCharacters(message).split(/\n\s+at /)[0] ?? '')
    .trim()
    .slice(0, 2000);
}
