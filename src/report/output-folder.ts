import { extname, join } from 'node:path';
import { files } from '../util/json/json-file';
import { EXPLORATION_FILE } from './results/exploration';
import { REVIEW_FILE } from './results/review';
import { RESULTS_FILE } from '../run/record/record';
import { makeOutputFolder } from '../util/make-output-folder';
import { UsageError } from '../util/text/usage-error';

export const SUMMARY_FILE = 'summary.md';
export const PAGE_FILE = 'index.html';

/** Each subject has a file of data and one of Markdown. The page is shared. */
export const FILES = {
  suite: [RESULTS_FILE, SUMMARY_FILE],
  explore: [EXPLORATION_FILE, 'explore.md'],
  review: [REVIEW_FILE, 'review.md'],
} as const;

export const SUMMARY_MARK = '<!-- generator: agent-scenarios -->';
export const PAGE_MARK = '<meta name="generator" content="agent-scenarios">';

/** Each of our files says near its start that it is ours. The folder may be one that the user keeps other things in. */
const MARKS: Record<string, RegExp> = {
  '.json': /"generator":\s*"agent-scenarios"/,
  '.md': new RegExp(`^${SUMMARY_MARK}`),
  '.html': /<meta name="generator" content="agent-scenarios"/,
};

function startOf(file: string): string {
  const start = Buffer.alloc(512);
  const handle = files.openSync(file, 'r');
  try {
    return start.toString('utf8', 0, files.readSync(handle, start));
  } finally {
    files.closeSync(handle);
  }
}

export const isOurs = (file: string) => MARKS[extname(file)]?.test(startOf(file)) === true;

/** Something is at this path, and we did not write it. */
function isForeign(file: string): boolean {
  try {
    return !isOurs(file);
  } catch (error) {
    // Another worker may have removed the file a moment ago.
    return (error as NodeJS.ErrnoException).code !== 'ENOENT';
  }
}

export function requireOwnFolder(folder: string, names: readonly string[]): void {
  const foreign = names.map((name) => join(folder, name)).find(isForeign);
  if (!foreign) return;
  throw new UsageError(
    `${foreign} was not written by agent-scenarios, and is left as it is. Move it, or choose another output folder.`,
  );
}

/** Call this as a scenario starts, so that a runner that is killed cannot leave the last run's green report as its own. */
export function removeReports(folder: string, names: readonly string[] = [...FILES.suite, PAGE_FILE]): void {
  for (const file of names.map((name) => join(folder, name)))
    if (files.existsSync(file) && !isForeign(file)) files.rmSync(file, { force: true });
}

/** Call this before a command spends anything. A file in the way then costs nothing, and a crash leaves no old report. */
export function prepareFolder(folder: string, command: 'explore' | 'review'): void {
  requireOwnFolder(folder, [...FILES[command], PAGE_FILE]);
  removeReports(folder, FILES[command]);
  makeOutputFolder(folder);
}
