import { dirname } from 'node:path';
import { gate } from '../../../edge/gate';
import { LONGEST_TIMER_MS } from '../../../run/check-spec';
import type { Invocation } from '../../suite/host';
import { TimerWatch } from '../../../edge/timer-watch';
import { WHOLE_FILE } from '../../suite/whole-file';
import { setPlaceholderKeys } from '../../suite/placeholder-keys';
import { reportTooLate } from '../../suite/report-too-late';
import { UsageError } from '../../../util/text/usage-error';
import { gatesWithoutReporter } from '../gates-without-reporter';
import type { EnvironmentLink } from '../link';
import { currentTestName, type JestGlobals } from './jest-globals';
import type { WorldWatcher } from '../../suite/world-watcher';

/** Without the environment, one test cannot be failed from outside, so the whole file is. */
export function withoutEnvironment(
  globals: JestGlobals,
  invocation: Invocation,
  hasRunScenario: () => boolean,
): EnvironmentLink {
  const testPath = globals.expect.getState().testPath ?? '';
  setPlaceholderKeys(testPath, process.env);
  // Hooks cannot be added any more, and a world that nobody watches would let violations pass.
  const isTooLate = currentTestName(globals) !== undefined;
  const timers = new TimerWatch();
  if (isTooLate) timers.stop();
  return {
    file: { testPath },
    timers,
    currentTest() {
      if (!isTooLate) return currentTestName(globals);
      throw new UsageError(
        'agent-scenarios was first loaded inside a test, without its environment. Import it at the top of the file.',
      );
    },
    originOfCode: () => undefined,
    attach(failures) {
      if (isTooLate) return;
      const stopWatching = gate().watchFile(globalThis);
      globals.afterAll(() => finishFile(failures).finally(stopWatching), LONGEST_TIMER_MS);
      globals.afterAll(() => {
        const [error] = hasRunScenario() ? gatesWithoutReporter({ rootDir: dirname(testPath) }, true) : [];
        if (error) throw error;
      });
    },
    fail(error) {
      if (invocation.journal) return reportTooLate(invocation, { testPath }, error);
      // With no reporter either, only an unhandled rejection is left. It fails the file, or ends Jest if that is over.
      void Promise.reject(error);
    },
  };
}

async function finishFile(failures: WorldWatcher<unknown>): Promise<void> {
  await failures.finishAll();
  const errors = failures.end().flatMap((test) => failures.errorsOf(test).map((error) => ({ test, error })));
  const [first] = errors;
  if (!first) return;
  const message = errors
    .map(({ test, error }) => `In ${test === WHOLE_FILE ? WHOLE_FILE : `"${String(test)}"`}: ${error.message}`)
    .join('\n\n');
  throw Object.assign(new Error(message), { stack: first.error.stack?.replace(first.error.message, () => message) });
}
