import { hookFetch } from '../../model/fetch-hook';
import type { Providers } from '../../model/live-source';
import { watchNetwork } from '../../model/unseen-requests';
import { shared } from '../../realms';
import type { Pool } from '../../runner/pool';
import type { Settings } from '../../runner/settings';
import { UsageError } from '../../text/usage-error';
import type { Watcher } from '../../world/watcher';
import { readInvocation } from '../invocation';
import { writeJournal, type JournalEvent } from '../journal';
import { currentTestName, type JestGlobals } from './jest-globals';
import { environmentLink, WHOLE_FILE } from '../link';
import { setPlaceholderKeys } from '../placeholder-keys';
import { WorldWatcher } from './world-watcher';
import { registerMatchers } from './register-matchers';
import { reportTooLate } from '../report-too-late';

/** What one test file's scenarios and worlds share. */
interface TestFile {
  path: string;
  watcher: Watcher & Pick<WorldWatcher<unknown>, 'holdCurrentTest'>;
  journal: (event: JournalEvent) => void;
  declared: number;
  settings?: Settings;
  pool?: Pool;
  providers?: Providers;
  /** By full name, the scenario that has the use of that name's recording. */
  recorded: Map<string, number>;
}

/** Read at load, since a test may replace `process.env`. */
export const invocation = readInvocation();

/** Connects the library to the test file that loaded it, whatever part of the preset its config has replaced. */
export function testFile(globals: JestGlobals): TestFile {
  return shared('test file', () => {
    registerMatchers(globals);
    hookFetch(globalThis);
    const link = environmentLink();
    const path = globals.expect.getState().testPath ?? '';
    if (!link) setPlaceholderKeys(path, process.env);
    const journal = (event: JournalEvent) =>
      writeJournal(invocation.journal, { testPath: path, project: link?.project }, event);
    return {
      path,
      journal,
      watcher: link ? new WorldWatcher(link) : standIn(globals, path),
      declared: 0,
      recorded: new Map(),
    };
  });
}

/** Without the environment, one test cannot be failed from outside, so the whole file is. */
function standIn(globals: JestGlobals, testPath: string): TestFile['watcher'] {
  if (currentTestName(globals) !== undefined) {
    // Hooks cannot be added any more, and a world that nobody watches would let violations pass.
    const refuse = () => {
      throw new UsageError(
        'agent-scenarios was first loaded inside a test, without its environment. Import it at the top of the file.',
      );
    };
    return { watch: refuse, holdCurrentTest: refuse, newest: () => undefined, onFileEnd: refuse };
  }

  const watcher = new WorldWatcher<string>({
    currentTest: () => currentTestName(globals),
    tooLate(error) {
      if (invocation.journal) return reportTooLate(invocation, { testPath }, error);
      // With no reporter either, only an unhandled rejection is left. It fails the file, or ends Jest if that is over.
      void Promise.reject(error);
    },
  });
  globals.afterAll(watchNetwork(globalThis));
  globals.afterAll(async () => {
    await watcher.finishAll();
    const errors = watcher.end().flatMap((test) => watcher.errorsOf(test).map((error) => ({ test, error })));
    const [first] = errors;
    if (!first) return;
    const message = errors
      .map(({ test, error }) => `In ${test === WHOLE_FILE ? test : `"${test}"`}: ${error.message}`)
      .join('\n\n');
    throw Object.assign(new Error(message), { stack: first.error.stack?.replace(first.error.message, () => message) });
  });
  return watcher;
}
