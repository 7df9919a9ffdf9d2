import { join, relative } from 'node:path';
import { files, writeAtomically } from '../util/json/json-file';
import { makeOutputFolder } from '../util/make-output-folder';
import { readResults } from './results/read-results';
import { RESULTS_FILE } from '../run/record/record';
import { writeResults } from './results/results-file';
import { REVIEW_FILE, type Review } from './results/review';
import { assembleResults } from './results/summarize';
import { redact } from '../util/text/secrets';
import { joinBlocks } from './markdown';
import { PAGE_FILE, removeReports, requireOwnFolder, SUMMARY_MARK } from './output-folder';
import { abridge } from './page/abridge';
import { formatPage } from './page/format-page';
import { redactResults } from './redact-report';
import { formatReview, reviewBlocks } from './review-text';
import { appendStepSummary } from './step-summary';

const REVIEW_SUMMARY_FILE = 'review.md';

/** Before anything is spent, so that a file in the way costs nothing, and one that dies leaves no earlier report as its own. */
export function removeReview(folder: string): void {
  requireOwnFolder(folder, [REVIEW_FILE, REVIEW_SUMMARY_FILE, PAGE_FILE]);
  removeReports(folder, [REVIEW_FILE, REVIEW_SUMMARY_FILE]);
  makeOutputFolder(folder);
}

/** Writes review.json and review.md, and draws the page again with it, above the last results if there are any. */
export async function publishReview(given: Review, folder: string, say: (text: string) => void): Promise<void> {
  const review = { ...redact(given), generator: given.generator };
  say(`\n${formatReview(review)}`);
  const [file, page, last] = [join(folder, REVIEW_FILE), join(folder, PAGE_FILE), join(folder, RESULTS_FILE)];
  writeResults(file, review);
  const blocks = reviewBlocks(review);
  writeAtomically(join(folder, REVIEW_SUMMARY_FILE), joinBlocks([SUMMARY_MARK, ...blocks]));
  appendStepSummary(blocks);

  // The review does not depend on them.
  const results = await readResults(last, { keepGates: true }).catch(() => undefined);
  const drawn = results ? abridge(redactResults(results), files.statSync(last).size) : assembleResults([], []);
  writeAtomically(page, formatPage(JSON.stringify({ ...drawn, review })));
  say(`\nResults: ${relative(process.cwd(), file)}\nReport:  ${relative(process.cwd(), page)}`);
}
