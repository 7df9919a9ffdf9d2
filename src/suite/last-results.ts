import { relative, sep } from 'node:path';
import { historyOf, type History } from '../audit/history';
import type { ScenarioHeader } from '../results/record';
import { outputOf, readSettings } from '../runner/settings';

/** The output folder, and what its results hold for this scenario. */
export async function lastResultsOf(
  header: ScenarioHeader,
  rootDir: string,
): Promise<{ output: string; history: History }> {
  const output = outputOf(readSettings(rootDir), rootDir);
  return { output, history: await historyOf(output, relative(rootDir, header.file).replaceAll(sep, '/'), header) };
}
