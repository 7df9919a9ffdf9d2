import { join, relative } from 'node:path';
import { files, writeAtomically } from '../util/json/json-file';
import { EXPLORATION_FILE, type Exploration } from './results/exploration';
import { readResults } from './results/read-results';
import { RESULTS_FILE } from '../run/record/record';
import { writeResults } from './results/results-file';
import { explorationBlocks, formatExploration } from './exploration-text';
import { joinBlocks } from './markdown';
import {
  EXPLORATION_FILES,
  EXPLORATION_SUMMARY_FILE,
  PAGE_FILE,
  removeReports,
  requireOwnFolder,
  SUMMARY_MARK,
} from './output-folder';
import { abridge } from './page/abridge';
import { formatPage } from './page/format-page';
import { redactExploration, redactResults } from './redact-report';
import { appendStepSummary } from './step-summary';

/** Before anything is spent, so that a file in the way costs nothing, and one that dies leaves no earlier report as its own. */
export function removeExploration(folder: string): void {
  requireOwnFolder(folder, [...EXPLORATION_FILES, PAGE_FILE]);
  removeReports(folder, EXPLORATION_FILES);
}

/** Writes explore.json and explore.md, and draws the page of the last results again with it. */
export async function publishExploration(given: Exploration, folder: string, say: (text: string) => void) {
  const exploration = redactExploration(given);
  say(`\n${formatExploration(exploration)}`);
  const [file, page] = [join(folder, EXPLORATION_FILE), join(folder, PAGE_FILE)];
  writeResults(file, exploration);
  const blocks = explorationBlocks(exploration);
  writeAtomically(join(folder, EXPLORATION_SUMMARY_FILE), joinBlocks([SUMMARY_MARK, ...blocks]));
  appendStepSummary(blocks);

  const results = join(folder, RESULTS_FILE);
  const shown = new Set(exploration.findings.map(({ probes }) => probes[0]));
  const probes = exploration.probes.map((probe, at) => (shown.has(at) ? probe : { ...probe, harm: undefined }));
  const drawn = abridge(redactResults(await readResults(results, { keepGates: true })), files.statSync(results).size);
  writeAtomically(page, formatPage(JSON.stringify({ ...drawn, exploration: { ...exploration, probes } })));
  say(`\nResults: ${relative(process.cwd(), file)}\nReport:  ${relative(process.cwd(), page)}`);
}
