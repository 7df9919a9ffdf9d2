import { join } from 'node:path';
import { files, readJsonFile } from '../../util/json/json-file';
import { removeReports } from '../../report/output-folder';
import { RESULTS_FILE, type Results } from '../../run/record/record';
import type { Invocation, TestPlace } from './host';
import { writeJournal } from './journal';

/** Tells of a failure that came when no test could be failed any more. The reporter then fails the suite. */
export function reportTooLate({ journal, reportFolder }: Invocation, { testPath }: TestPlace, error: Error): void {
  const message = `After the tests of ${testPath} had ended: ${error.message}`;
  writeJournal(journal, { testPath }, { type: 'problem', message });
  process.stderr.write(`\n${message}\n`);
  if (journal === undefined && reportFolder !== undefined) amendReport(reportFolder, message);
}

/** In band, a test's code can outlive the reporter, whose report would then be greener than the exit code. */
function amendReport(folder: string, problem: string): void {
  if (!files.existsSync(join(folder, RESULTS_FILE))) return;
  const { publish } = require('../../report/publish') as typeof import('../../report/publish');
  try {
    // This process wrote it a moment ago. It is read in one piece, since the process may not live to await a stream.
    const results = readJsonFile(join(folder, RESULTS_FILE)) as unknown as Results;
    publish({ ...results, problems: [...results.problems, problem] }, { folder, say() {}, coverage: false });
  } catch {
    removeReports(folder);
  }
}
