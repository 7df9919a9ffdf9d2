import { dirname, join } from 'node:path';
import { FAILED_RUNS_FOLDER } from '../../../edge/model/recording/failed-runs';
import { recordingPath } from '../../../edge/model/recording/recording-file';
import { stampOf } from '../file-stamp';
import type { JestGlobals } from './jest-globals';

// The real one, under fake timers.
const { setTimeout: sleep } = process.getBuiltinModule('node:timers/promises');

/** Jest 30's watcher holds a change back for at most 500 ms, and Jest 29's for 100 ms. */
const WAIT_MS = 1000;

/** By folder, as it was before the last wait. */
const stamps = new Map<string, string | undefined>();

/**
 * Without the reporter, none of our code runs where Jest watches files, and a worker cannot even tell that it does.
 * But Jest starts no round for a change that it hears of during one. So after storing answers, the test file waits.
 */
export function outwaitWatcher(globals: JestGlobals, testPath: string, project: string | undefined, output: string) {
  const folders = [dirname(recordingPath(testPath, '', project)), join(output, FAILED_RUNS_FOLDER)];
  for (const folder of folders) if (!stamps.has(folder)) stamps.set(folder, stampOf(folder));
  globals.afterAll(async () => {
    const changed = folders.filter((folder) => stamps.get(folder) !== stampOf(folder));
    for (const folder of changed) stamps.set(folder, stampOf(folder));
    if (changed.length > 0) await sleep(WAIT_MS);
  }, 60 * WAIT_MS);
}
