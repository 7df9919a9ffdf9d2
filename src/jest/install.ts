import { hookFetch } from '../model/fetch-hook';
import { UsageError } from '../text/usage-error';
import { RECORDER, type Watcher } from '../world/watcher';
import { environmentLink } from './file-state';
import { currentTestName, jestGlobals, type JestGlobals } from './jest-globals';
import { JOURNAL_VARIABLE } from './journal';
import { setPlaceholderKeys } from './placeholder-keys';
import { Recorder, WHOLE_FILE } from './recorder';
import { registerMatchers } from './register-matchers';
import { reportTooLate } from './report-too-late';

type FileRecorder = Watcher & Pick<Recorder<unknown>, 'holdCurrentTest'>;

const shared = globalThis as { [RECORDER]?: FileRecorder };

/** Connects the library to the test file that loaded it, whatever part of the preset its config has replaced. */
export function install(): FileRecorder | undefined {
  const globals = shared[RECORDER] ? undefined : jestGlobals();
  if (globals) {
    registerMatchers(globals);
    hookFetch(globalThis);
    const link = environmentLink();
    if (!link) setPlaceholderKeys(globals.expect.getState().testPath ?? '', process.env);
    shared[RECORDER] = link ? (link.recorder = new Recorder(link)) : standIn(globals);
  }
  return shared[RECORDER];
}

/** Without the environment, one test cannot be failed from outside, so the whole file is. */
function standIn(globals: JestGlobals): FileRecorder {
  if (currentTestName(globals) !== undefined) {
    // Hooks cannot be added any more, and a world that nobody watches would let violations pass.
    const refuse = () => {
      throw new UsageError(
        'agent-scenarios was first loaded inside a test, without its environment. Import it at the top of the file.',
      );
    };
    return { watch: refuse, holdCurrentTest: refuse };
  }

  const journalFolder = process.env[JOURNAL_VARIABLE];
  const { testPath = '' } = globals.expect.getState();
  const recorder = new Recorder<string>({
    currentTest: () => currentTestName(globals),
    tooLate(error) {
      if (journalFolder) return reportTooLate(journalFolder, { testPath }, error);
      // With no reporter either, only an unhandled rejection is left. It fails the file, or ends Jest if that is over.
      void Promise.reject(error);
    },
  });
  globals.afterAll(async () => {
    await recorder.finishAll();
    const errors = recorder.end().flatMap((test) => recorder.errorsOf(test).map((error) => ({ test, error })));
    const [first] = errors;
    if (!first) return;
    const message = errors
      .map(({ test, error }) => `In ${test === WHOLE_FILE ? test : `"${test}"`}: ${error.message}`)
      .join('\n\n');
    throw Object.assign(new Error(message), { stack: first.error.stack?.replace(first.error.message, () => message) });
  });
  return recorder;
}
