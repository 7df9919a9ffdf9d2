import { join, relative } from 'node:path';
import { writeAtomically } from '../json/json-file';
import { RESULTS_FILE, type Results } from '../results/record';
import { requireOwnFolder } from './output-folder';
import { formatSummary } from './summary-text';

export interface Outlet {
  folder: string;
  say(text: string): void;
  /** Whether the terminal shows agent coverage. The files always do. */
  coverage: boolean;
}

/** Makes every report from the results. */
export function publish(results: Results, { folder, say, coverage }: Outlet): void {
  say(`\n${formatSummary(results, { coverage })}`);
  requireOwnFolder(folder);
  const file = join(folder, RESULTS_FILE);
  writeAtomically(file, `${JSON.stringify(results)}\n`);
  say(`\nResults: ${relative(process.cwd(), file)}\n`);
}
