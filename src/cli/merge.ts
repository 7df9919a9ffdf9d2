import { resolve } from 'node:path';
import { removeReports } from '../report/output-folder';
import { publish } from '../report/publish';
import { applyGates } from '../report/results/gates';
import { mergeResults } from '../report/results/merge';
import { readResults } from '../report/results/read-results';
import { RESULTS_FILE } from '../run/record/record';
import { isGreen } from '../report/results/summarize';
import { readSettings } from '../run/settings';
import { UsageError } from '../util/text/usage-error';
import { say } from './say';

export async function merge(dirs: readonly string[], { output }: { output: string }): Promise<void> {
  const folder = resolve(output);
  const overwritten = dirs.find((dir) => [folder, resolve(folder, RESULTS_FILE)].includes(resolve(dir)));
  if (overwritten)
    throw new UsageError(`${overwritten} is to be merged, and would be replaced. Choose another --output.`);
  // First, so that a merge which fails leaves no earlier report to be taken for its own.
  removeReports(folder);
  const parts = [];
  for (const source of dirs) parts.push({ source, results: await readResults(source) });
  const merged = mergeResults(parts);
  const results = applyGates(merged, readSettings(process.cwd()));
  publish(results, { folder, say, coverage: true });
  process.exitCode = isGreen(results) ? 0 : 1;
}
