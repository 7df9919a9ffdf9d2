// Each test runner saves failed runs under its own process id, since another may be running in the same folder.
import { basename, dirname, join } from 'node:path';
import { performance } from 'node:perf_hooks';
import { files } from '../../../util/json/json-file';
import { isRunning, runnerProcessId } from '../../../util/text/processes';
import { jsonFilesIn } from './shared-parts';

export const FAILED_RUNS_FOLDER = 'failed-runs';
const KEPT_MS = 7 * 24 * 60 * 60 * 1000;

const withoutProcess = (file: string) => basename(file).replace(/^\d+-/, '');

export const failedRunsPath = (output: string, fileName: string) =>
  join(output, FAILED_RUNS_FOLDER, `${runnerProcessId()}-${fileName}`);

/** Removes the same scenario's files from test runners that had ended before this one began. */
export function removeEarlierFailedRuns(file: string): void {
  const isEarlier = (name: string) => withoutProcess(name) === withoutProcess(file) && !isRunning(parseInt(name, 10));
  removeOlder(dirname(file), performance.timeOrigin, isEarlier);
}

/** A scenario replaces its own saved runs. The runs of one that was renamed or deleted would stay for ever. */
export function pruneFailedRuns(output: string): void {
  removeOlder(join(output, FAILED_RUNS_FOLDER), Date.now() - KEPT_MS, (name) => /-[\da-f]{10}\.json$/.test(name));
}

function removeOlder(folder: string, time: number, isChosen: (name: string) => boolean): void {
  for (const name of jsonFilesIn(folder).filter(isChosen)) {
    const { mtimeMs = Infinity } = files.statSync(join(folder, name), { throwIfNoEntry: false }) ?? {};
    if (mtimeMs < time) files.rmSync(join(folder, name), { force: true });
  }
}
