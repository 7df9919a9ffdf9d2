import { relative, sep } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { print } from '../../json/print';
import type { Results, ScenarioRecord } from '../../results/record';
import { shareTexts } from '../../results/share-texts';
import { assembleResults, type Extras } from '../../results/summarize';
import { Secrets } from '../../text/secrets';
import { failuresByName, failuresByPosition, type FileResult } from './jest-failures';
import type { JournalLine, Project } from '../journal';
import { unusedRecordings } from './unused-recordings';

interface Entry {
  testPath: string;
  project: string | undefined;
  index: number;
  title: string;
  record?: ScenarioRecord;
  /** Among Jest's results for its file. Only the environment can tell. */
  position?: number;
  /** From earlier tries at its file, which Jest runs again if the worker exits. */
  earlier: ScenarioRecord[];
}

const SHARED_NAME = 'Jest failed one of the tests that have this name, and does not say which. Rename one.';
const UNFINISHED = 'It did not finish: its worker was stopped, or its test file failed.';

/** Builds the results from the journal, and holds them against Jest's own, so that no report is greener than Jest. */
export class Collector {
  /** By each test file that has scenarios: the files that it reads any from. */
  readonly caseFiles = new Map<string, Set<string>>();
  private readonly entries = new Map<string, Entry>();
  private readonly fileResults: { result: FileResult; project: Project }[] = [];
  private readonly problems: string[] = [];

  constructor(private readonly rootDir: string) {}

  get failedAfterTests(): boolean {
    return this.problems.length > 0;
  }

  get finishedFiles(): number {
    return this.fileResults.length;
  }

  /** Returns the scenario that the line has ended, if it has. */
  add(line: JournalLine): ScenarioRecord | undefined {
    if (line.type === 'problem') return void this.problems.push(line.message);
    if (line.type === 'audit' || line.type === 'planned' || line.type === 'probed') return undefined;
    const { testPath, project } = line;
    const keyOf = (index: number | null) => JSON.stringify([project, testPath, index]);
    const caseFiles = this.caseFiles.get(testPath) ?? new Set();
    this.caseFiles.set(testPath, caseFiles);
    if (line.type === 'cases') return void caseFiles.add(line.file);
    if (line.type === 'positions') {
      for (const [position, index] of line.scenarios.entries()) {
        const placed = this.entries.get(keyOf(index));
        if (placed) placed.position = position;
      }
      return undefined;
    }
    const { index } = line;
    const key = keyOf(index);
    const entry = this.entries.get(key);
    if (line.type === 'declare') {
      const earlier = [...(entry?.earlier ?? []), ...(entry?.record ? [entry.record] : [])];
      return void this.entries.set(key, { testPath, project, index, title: line.title, earlier });
    }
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
    if (line.type === 'run') record.runs[line.run.number - 1] = shareTexts(line.run);
    if (line.type === 'late') Object.assign(record, { status: 'failed', problems: [...record.problems, line.message] });
    return line.type === 'end'
      ? Object.assign(record, { status: line.status, problems: line.problems, warnings: line.warnings })
      : undefined;
  }

  addFileResult(result: FileResult, project: Project): void {
    this.fileResults.push({ result, project });
  }

  /** `anyRan` is false if no scenario ran, or failed to. `cutShort` says how Jest left test files unfinished. */
  finish(extras: Extras, cutShort?: string): { results: Results; anyRan: boolean } {
    const byFile = new Map<string, Entry[]>();
    for (const entry of this.entries.values()) {
      entry.record = joinTries([...entry.earlier, ...(entry.record ? [entry.record] : [])]);
      (byFile.get(entry.testPath) ?? byFile.set(entry.testPath, []).get(entry.testPath))?.push(entry);
    }
    const problems = [...this.problems, ...(cutShort === undefined ? [] : [cutShort])];
    let scenariosLost = cutShort !== undefined && this.entries.size > 0;
    for (const { result, project } of this.fileResults) {
      const entries = (byFile.get(result.testFilePath) ?? []).filter(
        (entry) => (entry.project ?? project.id) === project.id,
      );
      if (entries.length > 0) problems.push(...this.reconcile(entries, result, project));
      if (!result.testExecError) continue;
      scenariosLost ||= entries.length > 0;
      // An error outside the tests has only a stack, and `failureMessage` starts with the tests' own failures.
      const reason = result.testExecError.message || result.testExecError.stack || result.failureMessage;
      problems.push(`${this.relative(result.testFilePath)} failed as a whole: ${firstLines(reason ?? '')}`);
    }

    const scenarios = [...this.entries.values()]
      .sort((one, other) => one.index - other.index)
      .flatMap(({ record }) => record ?? []);
    const unused = unusedRecordings(this.fileResults).map((file) => this.relative(file));
    const results = assembleResults(scenarios, problems, {
      ...extras,
      unusedRecordings: unused.length > 0 ? unused.sort() : undefined,
    });
    return { results, anyRan: scenarios.length > 0 || scenariosLost };
  }

  /** A hook can fail a scenario that passed, or keep it from starting. Returns what is left in doubt. */
  private reconcile(entries: Entry[], { testResults, testFilePath }: FileResult, project: Project): string[] {
    const file = this.relative(testFilePath);
    const secrets = new Secrets();
    const tests = testResults.map((test) => ({ ...test, fullName: secrets.redact(test.fullName) }));
    const { failures, doubtful } = failuresByPosition(entries, tests) ?? failuresByName(entries, tests);
    for (const { entry, test, isShared } of failures) {
      const title = secrets.redact(test.title);
      const unstarted = { name: test.fullName, title, file, plannedRuns: 0, minPassRate: 1, runs: [] };
      entry.record = {
        ...(entry.record ?? unstarted),
        status: 'failed',
        problems: [...(isShared ? [SHARED_NAME] : []), firstLines(test.failureMessages[0] ?? '')],
      };
    }
    for (const { record } of entries) if (record && project.displayName) record.project = project.displayName.name;
    return doubtful.map(({ title }) => {
      const shown = print(secrets.redact(title));
      return `In ${file}, one test titled ${shown} was skipped and one failed. Either may be the scenario.`;
    });
  }

  private relative(file: string): string {
    return relative(this.rootDir, file).replaceAll(sep, '/');
  }
}

/** A second try cannot wash out the first: all finished runs are kept, and the worst status stands. */
function joinTries(tries: readonly ScenarioRecord[]): ScenarioRecord | undefined {
  const worst =
    tries.find(({ status }) => status === 'failed') ?? tries.find(({ status }) => status === 'errored') ?? tries[0];
  if (!worst) return undefined;
  const ordered = [worst, ...tries.filter((each) => each !== worst)];
  // `flatMap` skips the holes that unfinished runs have left.
  const runs = ordered.flatMap((each) => each.runs);
  const warnings = [...new Set(ordered.flatMap((each) => each.warnings ?? []))];
  return {
    ...worst,
    ...(warnings.length > 0 && { warnings }),
    problems: [...new Set(ordered.flatMap(({ problems }) => problems))],
    runs: tries.length > 1 ? runs.map((run, index) => ({ ...run, number: index + 1 })) : runs,
  };
}

function firstLines(message: string): string {
  return new Secrets()
    .redact(stripVTControlCharacters(message).split(/\n\s+at /)[0] ?? '')
    .trim()
    .slice(0, 2000);
}
