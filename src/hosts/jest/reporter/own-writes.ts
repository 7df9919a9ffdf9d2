import { readdirSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { FAILED_RUNS_FOLDER } from '../../../edge/model/recording/failed-runs';
import { RECORDINGS_FOLDER } from '../../../edge/model/recording/recording-file';
import { realPath } from '../../../edge/paths';
import { PAGE_FILE, SUMMARY_FILE } from '../../../report/output-folder';
import { RESULTS_FILE } from '../../../run/record/record';
import { stampOf } from '../file-stamp';

const SAVED_RUN = /-[\da-f]{10}\.json$/;

/** Tells a change that a round of tests made from one that the user made, in folders that may hold both. */
export class OwnWrites {
  private readonly reports = new Set<string>();
  /** By a test file's folder of recordings: the stamp of each, as the last round left it. */
  private readonly recordings = new Map<string, Map<string, string | undefined>>();

  /** To be called once a round has written everything. Jest's watchers follow no links, and so give real paths. */
  noteRound(output: string | undefined, testPaths: Iterable<string>): void {
    for (const folder of output === undefined ? [] : [output, realPath(output)]) {
      for (const name of [RESULTS_FILE, PAGE_FILE, SUMMARY_FILE]) this.reports.add(join(folder, name));
    }
    for (const testPath of testPaths) {
      const folder = realPath(join(dirname(testPath), RECORDINGS_FOLDER, basename(testPath)));
      this.recordings.set(folder + sep, new Map(filesUnder(folder).map((file) => [file, stampOf(file)])));
    }
  }

  includes(file: string): boolean {
    if (this.reports.has(file)) return true;
    // In any folder, since a package below Jest's root may have an `output` of its own.
    if (basename(dirname(file)) === FAILED_RUNS_FOLDER && SAVED_RUN.test(file)) return true;
    // Recordings are read as well, so one that was since edited, deleted or checked out deserves a round.
    return [...this.recordings].some(
      ([folder, stamps]) => file.startsWith(folder) && stamps.get(file) === stampOf(file),
    );
  }
}

function filesUnder(folder: string): string[] {
  try {
    return readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name));
  } catch {
    return [];
  }
}
