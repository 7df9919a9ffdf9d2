import { join } from 'node:path';
import { performance } from 'node:perf_hooks';
import { isRecord } from '../../../util/json/json';
import { files, readJsonFile } from '../../../util/json/json-file';
import { isRunning, runnerProcessId } from '../../../util/text/processes';
import { fileNameFor, writeWhole, type Recording } from './recording-file';

export const FAILED_RUNS_FOLDER = 'failed-runs';
const KEPT_MS = 7 * 24 * 60 * 60 * 1000;

const namesIn = (folder: string) => (files.existsSync(folder) ? files.readdirSync(folder) : []);

/** One scenario's saved runs. Each Jest has a file of its own, since another may be running in the same folder. */
export class FailedRuns {
  readonly file: string;
  private readonly savedBy: { process: number; for: string };
  private readonly outdated: string[];

  /** `qualifiers` tell the scenario from others of its name. */
  constructor(output: string, name: string, ...qualifiers: (string | undefined)[]) {
    const folder = join(output, FAILED_RUNS_FOLDER);
    const shared = fileNameFor(name, ...qualifiers);
    this.savedBy = { process: runnerProcessId(), for: shared.slice(-15, -5) };
    this.file = join(folder, fileNameFor(name, ...qualifiers, `${this.savedBy.process}`));
    this.outdated = namesIn(folder)
      .filter((other) => other.length === shared.length && other.startsWith(shared.slice(0, -15)))
      .map((other) => join(folder, other))
      .filter((file) => this.isOutdated(file, file.endsWith(shared)));
  }

  save(scenario: string, runs: Recording): void {
    writeWhole(this.file, scenario, runs, { savedBy: this.savedBy });
  }

  /** Removes what earlier verdicts left. */
  clearEarlier(hasSaved: boolean): void {
    for (const file of this.outdated) if (!hasSaved || file !== this.file) files.rmSync(file, { force: true });
  }

  /** It is this scenario's, and from this Jest or from one that had ended before this one began. */
  private isOutdated(file: string, hasSharedName: boolean): boolean {
    if (file === this.file) return true;
    try {
      if (files.statSync(file).mtimeMs >= performance.timeOrigin) return false;
      const content = readJsonFile(file);
      const savedBy = isRecord(content) ? content.savedBy : undefined;
      if (!isRecord(savedBy)) return hasSharedName;
      return savedBy.for === this.savedBy.for && !isRunning(Number(savedBy.process));
    } catch {
      return false;
    }
  }
}

/** A scenario replaces its own saved runs. Those of one that was renamed or deleted would stay for ever. */
export function pruneFailedRuns(output: string): void {
  const folder = join(output, FAILED_RUNS_FOLDER);
  for (const name of namesIn(folder)) {
    const file = join(folder, name);
    const { mtimeMs = Infinity } = files.statSync(file, { throwIfNoEntry: false }) ?? {};
    if (/-[\da-f]{10}\.json$/.test(name) && mtimeMs < Date.now() - KEPT_MS) files.rmSync(file, { force: true });
  }
}
