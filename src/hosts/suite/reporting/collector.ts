import { stripVTControlCharacters } from 'node:util';
import { print } from '../../../util/json/print';
import type { Results, ScenarioRecord } from '../../../run/record/record';
import { assembleResults, type Extras } from '../../../report/results/summarize';
import { redact } from '../../../util/text/secrets';
import { failuresByName, failuresByPosition, type FileResult } from './runner-failures';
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

  /** `anyRan` is false if no scenario ran, or failed to. `cutShort` says how the runner left test files unfinished. */
  finish(extras: Extras, cutShort?: string): { results: Results; anyRan: boolean } {
    const byFile = new Map<string, JournaledScenario[]>();
    for (const entry of this.scenarios)
      (byFile.get(entry.testPath) ?? byFile.set(entry.testPath, []).get(entry.testPath))?.push(entry);
    const projectNames = new Map<JournaledScenario, string | undefined>();
    const problems = [...this.problems, ...this.uncaught, ...(cutShort === undefined ? [] : [cutShort])];
    let scenariosLost = cutShort !== undefined && byFile.size > 0;
    for (const { result, project } of this.fileResults) {
      const entries = (byFile.get(result.testFilePath) ?? []).filter(
        (entry) => (entry.project ?? project.id) === project.id,
      );
      if (entries.length > 0) problems.push(...this.reconcile(entries, result));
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

  /** A hook can fail a scenario that passed, or keep it from starting. Returns what is left in doubt. */
  private reconcile(entries: JournaledScenario[], { testResults, testFilePath }: FileResult): string[] {
    const file = this.relative(testFilePath);
    const tests = testResults.map((test) => ({ ...test, fullName: redact(test.fullName) }));
    const { failures, doubtful } = failuresByPosition(entries, tests) ?? failuresByName(entries, tests);
    for (const { entry, test, isShared } of failures) {
      const title = redact(test.title);
      const problems = [...(isShared ? [SHARED_NAME] : []), firstLines(test.failureMessages[0] ?? '')];
      entry.addProblems(problems, { name: test.fullName, title, file, plannedRuns: 0, minPassRate: 1 });
    }
    return doubtful.map(({ title }) => {
      const shown = print(redact(title));
      return `In ${file}, one test titled ${shown} was skipped and one failed. Either may be the scenario.`;
    });
  }
}

function firstLines(message: string): string {
  return redact(stripVTControlCharacters(message).split(/\n\s+at /)[0] ?? '')
    .trim()
    .slice(0, 2000);
}
