import { join, relative } from 'node:path';
import { writeAtomically } from '../util/json/json-file';
import { RESULTS_FILE, type Results } from '../run/record/record';
import { writeResults } from './results/results-file';
import { joinBlocks } from './markdown';
import { PAGE_FILE, requireOwnFolder, SUMMARY_FILE, SUMMARY_MARK } from './output-folder';
import { abridge } from './page/abridge';
import { formatPage } from './page/format-page';
import { redactResults } from './redact-report';
import { appendStepSummary } from './step-summary';
import { summaryBlocks } from './summary-markdown';
import { formatSummary } from './summary-text';

interface Outlet {
  folder: string;
  say(text: string): void;
  /** Whether the terminal shows agent coverage. The files always do. */
  coverage: boolean;
}

/** Makes every report from the results. */
export function publish(given: Results, { folder, say, coverage }: Outlet): void {
  const results = redactResults(given);
  say(`\n${formatSummary(results, { coverage })}`);
  requireOwnFolder(folder);
  const file = join(folder, RESULTS_FILE);
  const length = writeResults(file, results);
  const page = join(folder, PAGE_FILE);
  writeAtomically(page, formatPage(JSON.stringify(abridge(results, length))));
  const blocks = summaryBlocks(results);
  writeAtomically(join(folder, SUMMARY_FILE), joinBlocks([SUMMARY_MARK, ...blocks]));
  // A shard's figures would be taken for the suite's, which `merge` gives.
  if (!results.shard) appendStepSummary(blocks);
  say(`\nResults: ${relative(process.cwd(), file)}\nReport:  ${relative(process.cwd(), page)}\n`);
}
