import { AsyncLocalStorage } from 'node:async_hooks';
import { gate } from '../../edge/gate';
import { hookFetch } from '../../edge/model/fetch-hook';
import { intercept } from '../../util/intercept';
import { forgetTestFile, slotsOf } from '../../util/realms';
import { setPlaceholderKeys } from '../suite/placeholder-keys';
import { registerMatchers, type Matcher } from '../suite/register-matchers';
import type { Mark } from '../suite/test-tracker';
import { isRefusal } from '../../core/world/refusal';
import { INVOCATION_KEY, type File, type Runner, type Suite, type Test, type Vitest } from './api';
import { VitestHost } from './vitest-host';

/** Vitest's own error would drop the matcher's findings, which a scenario shows beside its own. */
const throwing = (matcher: Matcher): Matcher =>
  function (...args) {
    const matcherResult = matcher.apply(this, args);
    if (matcherResult.pass !== Boolean(this.isNot)) return matcherResult;
    const error = Object.assign(new Error(matcherResult.message()), { name: 'AssertionError' });
    throw Object.defineProperty(error, 'matcherResult', { value: matcherResult });
  };

/** A listener of ours would make Vitest take these errors for handled. Returns what ends the watch. */
function watchUncaught(host: VitestHost): () => void {
  return intercept(process, 'emit', (emit, [event, error, promise]) => {
    if (event === 'rejectionHandled') host.failures?.noteHandled(error as object);
    if (event !== 'unhandledRejection' && event !== 'uncaughtException') return emit();
    // A refused call is reported by its world.
    if (isRefusal(error)) return true;
    host.failures?.noteUncaught(error, event === 'unhandledRejection' ? (promise as object) : undefined);
    return emit();
  });
}

/** Vitest's runner of test files, with the recording of worlds. Vitest makes it before any of the user's files is loaded. */
export function withScenarios(Base: new (config: unknown) => Runner, vitest: Vitest): new (config: unknown) => Runner {
  return class extends Base {
    #host: VitestHost | undefined;
    /** The file's. Vitest may begin to import a file before it has told of that file. */
    #context = new AsyncLocalStorage<Mark<Test>>();
    #stops: (() => void)[] = [];

    override onCollectStart(file: File): unknown {
      // `vitest list` starts no run, and so tells nothing.
      const listing = { rootDir: process.cwd(), pid: process.pid, configArguments: [] };
      const given = (vitest.inject(INVOCATION_KEY) as VitestHost['invocation'] | undefined) ?? listing;
      const host = (this.#host = new VitestHost(vitest, this.config, file, given, this.#context));
      // A worker may be given one file after another.
      if (forgetTestFile()) vitest.vi.resetModules();
      slotsOf().set('host', host).set('runner process', given.pid);
      hookFetch(globalThis);
      this.#stops = [gate().watchFile(globalThis), watchUncaught(host)];
      setPlaceholderKeys(file.filepath, process.env);
      registerMatchers(vitest.expect, throwing);
      return super.onCollectStart?.(file);
    }

    override importFile(...given: unknown[]): unknown {
      return this.#context.run({ origin: 'background' }, () => super.importFile(...given));
    }

    override async onCollected(files: File[]): Promise<void> {
      // A file that throws as it loads, or has only skipped tests, is never run. It may have used worlds and stores by then.
      if (files.some(({ result, mode }) => result?.state === 'fail' || mode === 'skip' || mode === 'todo'))
        await this.#finish();
      if (!this.#host?.failures) this.#host?.stopFollowing();
      await super.onCollected?.(files);
    }

    override onBeforeRunSuite(suite: Suite): unknown {
      if (this.#host?.failures) this.#host.markHooks(suite);
      return super.onBeforeRunSuite?.(suite);
    }

    override onBeforeRunTask(test: Test): unknown {
      // Plain tests are no part of a command's task, and may ask a model.
      if (this.#host?.invocation.task && !this.#host.scenarios.has(test)) test.mode = 'skip';
      return super.onBeforeRunTask?.(test);
    }

    override onBeforeTryTask(test: Test, options: unknown): unknown {
      const host = this.#host;
      host?.running.add(test);
      // Such hooks are called last to first, and after `afterEach`.
      test.context.onTestFinished(async () => {
        host?.running.delete(test);
        await host?.failures?.finishTest(test);
        // Now for `--bail`, and again once `fails` and retries have had their say.
        host?.addFailures(test);
      }, 0);
      return super.onBeforeTryTask?.(test, options);
    }

    runTask(test: Test): unknown {
      const [host, body] = [this.#host, vitest.getFn(test)];
      return host && (host.failures || test.concurrent) ? host.context.run({ test }, body) : body();
    }

    override onAfterRunTask(test: Test): unknown {
      this.#host?.addFailures(test);
      return super.onAfterRunTask?.(test);
    }

    override async onAfterRunSuite(suite: Suite): Promise<void> {
      if ('filepath' in suite) await this.#finish();
      await super.onAfterRunSuite?.(suite);
    }

    async #finish(): Promise<void> {
      const changed = (await this.#host?.finish()) ?? [];
      this.#context = new AsyncLocalStorage();
      for (const stop of this.#stops.splice(0)) stop();
      const packs = changed.map(({ id, result, meta }): [string, typeof result, typeof meta] => [id, result, meta]);
      if (packs.length > 0) await this.onTaskUpdate?.(packs, []);
    }
  };
}
