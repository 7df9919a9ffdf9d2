import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { announcedInvocation } from '../hosts/suite/host';

/**
 * Jest's `testResultsProcessor` under a command. Jest's exit code proves nothing, since a test's `process.exit(0)` or
 * the option `testFailureExitCode` can set it. RunnerTask looks for this file instead.
 */
function markSuccess(results: { success: boolean }): unknown {
  const folder = announcedInvocation()?.journal;
  if (folder && results.success) writeFileSync(join(folder, 'succeeded'), '');
  return results;
}

export = markSuccess;
