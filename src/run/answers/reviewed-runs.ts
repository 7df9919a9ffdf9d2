import { join, relative } from 'node:path';
import { PendingRuns } from '../../edge/model/recording/pending-runs';
import { fileNameFor, type Recording } from '../../edge/model/recording/recording-file';
import type { TestLocation } from './location';

/** Where `review` keeps a scenario's first runs, so that neither it nor `refresh` pays for them again. */
export function reviewedRuns({ output, name, testPath, project }: Omit<TestLocation, 'command'>): PendingRuns {
  return new PendingRuns(join(output, 'reviewed-runs', fileNameFor(name, relative(output, testPath), project)));
}

export function runsIn(kept: PendingRuns): Recording {
  const runs: Recording = new Map();
  if (kept.exist) kept.applyTo(runs);
  return runs;
}
