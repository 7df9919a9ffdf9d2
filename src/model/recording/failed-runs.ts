import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';

export const FAILED_RUNS_FOLDER = 'failed-runs';
const KEPT_MS = 7 * 24 * 60 * 60 * 1000;

/** A scenario replaces its own saved runs. Those of one that was renamed or deleted would stay for ever. */
export function pruneFailedRuns(output: string): void {
  const folder = join(output, FAILED_RUNS_FOLDER);
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    const file = join(folder, name);
    if (/-[\da-f]{10}\.json$/.test(name) && statSync(file).mtimeMs < Date.now() - KEPT_MS) rmSync(file);
  }
}
