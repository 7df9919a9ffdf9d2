import { stripVTControlCharacters } from 'node:util';
import { groupBy } from '../../../util/json/group-by';
import type { Results, ScenarioRecord } from '../../../run/record/record';
import { assembleResults, type Extras } from '../../../report/results/summarize';
import { redact } from '../../../util/text/secrets';
import type { FileResult } from '../host';
import type { Project } from '../journal';
import { Journaled, type JournaledScenario } from '../journaled';
import { unusedRecordings } from './unused-recordings';

const SHARED_NAME = 'The runner failed one of the tests that have this name, and does not say which. Rename one.';

/** Holds what the journal says against the runner's own results, so that no report is greener than the runner. */
export class Collector extends Journaled {
  private readonly fileResults: { result: FileResult; project: Project }[] = [];

  private readonly uncaught: string[] = [];

  get failedAfterTests(): boolean {
    return this.problems.length > 0;
  }

  get finishedFiles(): number {
    return this.fileResults.length;
  }

  addFileResult(result: FileResult, project: Project): void {
    this.fileResults.push({ result, project });
  }

  /** For an error that the runner has put on no test. */
  addUncaught(message: string): void {
    this.uncaught.push(`Nothing caught this error: ${firstLines(message)}`);
  }

  /** A host fails a test by changing the runner's record of it. Adds and returns a problem where that had no effect. */
  checkFailedFiles(): string[] {
    const stillGreen = this.fileResults.filter(
      ({ result, project }) =>
        !result.testExecError &&
        result.testResults.every(({ status }) => status !== 'failed') &&
        this.failedFiles.some((file) => file.testPath === result.testFilePath && file.project === project.id),
    );
    const problems = stillGreen.map(
      ({ result }) =>
        `agent-scenarios failed a test in ${this.relative(result.testFilePath)}, but the runner reported no failure. ` +
        'If the file was not run twice, this version of the runner is not supported. Use an earlier one.',
    );
    this.problems.push(...problems);
    return problems;
  }

  /** `anyRan` is false if no scenario ran, or failed to. `cutShort` says how the runner left test files unfinished. */
  finish(extras: Extras, cutShort?: string): { results: Results; anyRan: boolean } {
    const byFile = groupBy(this.scenarios, ({ testPath }) => testPath);
    const projectNames = new Map<JournaledScenario, string | undefined>();
    const problems = [...this.problems, ...this.uncaught, ...(cutShort === undefined ? [] : [cutShort])];
    let scenariosLost = cutShort !== undefined && byFile.size > 0;
    for (const { result, project } of this.fileResults) {
      const entries = (byFile.get(result.testFilePath) ?? []).filter(
        (entry) => (entry.project ?? project.id) === project.id,
      );
      if (entries.length > 0) this.reconcile(entries, result);
      for (const entry of entries) if (project.displayName) projectNames.set(entry, project.displayName.name);
      if (!result.testExecError) continue;
      scenariosLost ||= entries.length > 0;
      // An error outside the tests has only a stack, and `failureMessage` starts with the tests' own failures.
      const reason = result.testExecError.message || result.testExecError.stack || result.failureMessage;
      problems.push(`${this.relative(result.testFilePath)} failed as a whole: ${firstLines(reason ?? '')}`);
    }

    const scenarios = this.scenarios
      .sort((one, other) => one.index - other.index)
      .flatMap((entry): ScenarioRecord[] => {
        const [{ record }, project] = [entry, projectNames.get(entry)];
        return record ? [{ ...record, ...(project !== undefined && { project }) }] : [];
      });
    const unused = unusedRecordings(this.fileResults).map((file) => this.relative(file));
    const results = assembleResults(scenarios, problems, {
      ...extras,
      unusedRecordings: unused.length > 0 ? unused.sort() : undefined,
    });
    return { results, anyRan: scenarios.length > 0 || scenariosLost };
  }

  /** A hook can fail a scenario that passed, or keep it from starting. */
  private reconcile(entries: JournaledScenario[], { testResults, testFilePath }: FileResult): void {
    const file = this.relative(testFilePath);
    // Jest gives no positions without the environment. Any test that has the scenario's name then counts as its own.
    const hasPositions = entries.every(({ position = -1, title }) => testResults[position]?.title === title);
    const names = new Set(entries.map(({ record }) => record?.name.trim()));
    for (const entry of entries) {
      const { record, position, title } = entry;
      if (record && record.status !== 'passed') continue;
      // A scenario that never started has no full name, and may be any test with its title that is not another's.
      const isOwn = (name: string) => (record ? name === record.name.trim() : !names.has(name));
      const titled = testResults.filter((test, at) => (hasPositions ? at === position : test.title === title));
      const named = titled.filter(({ fullName }) => hasPositions || isOwn(redact(fullName).trim()));
      const tests = record && named.length === 0 ? titled : named;
      const failed = tests.find(({ status }) => status === 'failed');
      if (!failed) continue;
      const isShared = tests.some(({ status }) => status !== 'failed');
      const problems = [...(isShared ? [SHARED_NAME] : []), firstLines(failed.failureMessages[0] ?? '')];
      const header = { name: redact(failed.fullName), title: redact(title), file, plannedRuns: 0, minPassRate: 1 };
      entry.addProblems(problems, header);
    }
  }
}

function firstLines(message: string): string {
  return redact(stripVTControlCharacters(message).split(/\n\s+at /)[0] ?? '')
    .trim()
    .slice(0, 2000);
}
