import { relative, sep } from 'node:path';
import { historyOf, type History } from '../../commands/audit/history';
import type { ScenarioHeader } from '../../run/record/record';
import { outputOf, readSettings } from '../../run/settings';

/** The output folder, and what its results hold for this scenario. */
export async function lastResultsOf(
  header: ScenarioHeader,
  rootDir: string,
): Promise<{ output: string; history: History }> {
  const output = outputOf(readSettings(rootDir), rootDir);
  return { output, history: await historyOf(output, relative(rootDir, header.file).replaceAll(sep, '/'), header) };
}
