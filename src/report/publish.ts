import { join, relative } from 'node:path';
import { RESULTS_FILE } from '../run/record/record';
import { files, writeAtomically } from '../util/json/json-file';
import type { Document } from './document/document';
import { joinParagraphs, printMarkdown } from './document/markdown';
import { printTerminal } from './document/terminal';
import { FILES, PAGE_FILE, requireOwnFolder, SUMMARY_MARK } from './output-folder';
import { abridge, abridgeExploration, type PageResults } from './page/abridge';
import { formatPage } from './page/format-page';
import { redactReport, type Subject } from './redact-report';
import { readResults } from './results/read-results';
import { writeResults } from './results/results-file';
import { assembleResults } from './results/summarize';
import { appendStepSummary } from './step-summary';
import { describeExploration } from './subjects/exploration';
import { describeReview } from './subjects/review';
import { summaryBlocks } from './summary-markdown';
import { formatSummary } from './summary-text';

interface Outlet {
  folder: string;
  say(text: string): void;
  /** Whether the terminal shows a suite's agent coverage. The files always do. */
  coverage?: boolean;
  /** From `lastResults`: what the page shows with a review or an exploration. */
  last?: PageResults;
}

/** Makes every report of a suite's run, an exploration or a review: the terminal's, the JSON, the Markdown and the page. */
export function publish(given: Subject, outlet: Outlet): void {
  const { folder, say } = outlet;
  const subject = redactReport(given);
  const { names, terminal, markdown, pageOf } = reportsOf(subject, outlet);
  say(`\n${terminal}`);
  requireOwnFolder(folder, [...names, PAGE_FILE]);
  const [file, page] = [join(folder, names[0]), join(folder, PAGE_FILE)];
  const length = writeResults(file, subject);
  writeAtomically(page, formatPage(JSON.stringify(pageOf(length))));
  writeAtomically(join(folder, names[1]), joinParagraphs([SUMMARY_MARK, ...markdown]));
  // A shard's figures would be taken for the suite's, which `merge` gives.
  if (!('shard' in subject && subject.shard)) appendStepSummary(markdown);
  say(`\nResults: ${relative(process.cwd(), file)}\nReport:  ${relative(process.cwd(), page)}\n`);
}

function reportsOf(subject: Subject, { coverage, last = assembleResults([], []) }: Outlet) {
  if ('probes' in subject) {
    const pageOf = () => ({ ...last, exploration: abridgeExploration(subject) });
    return { names: FILES.explore, ...printed(describeExploration(subject)), pageOf };
  }
  if ('verdict' in subject)
    return { names: FILES.review, ...printed(describeReview(subject)), pageOf: () => ({ ...last, review: subject }) };
  const [terminal, markdown] = [formatSummary(subject, { coverage }), summaryBlocks(subject)];
  return { names: FILES.suite, terminal, markdown, pageOf: (length: number) => abridge(subject, length) };
}

const printed = (document: Document) => ({ terminal: printTerminal(document), markdown: printMarkdown(document) });

/** For a command that writes no file: prints its document, and adds it to GitHub's step summary. */
export function announce(document: Document, say: Outlet['say']): void {
  say(printTerminal(document));
  appendStepSummary(printMarkdown(document));
}

/** The suite's last run in this folder, if it can be read. A command's own report does not depend on it. */
export async function lastResults(folder: string): Promise<PageResults | undefined> {
  const file = join(folder, RESULTS_FILE);
  const results = await readResults(file, { keepGates: true }).catch(() => undefined);
  return results && abridge(redactReport(results), files.statSync(file).size);
}
