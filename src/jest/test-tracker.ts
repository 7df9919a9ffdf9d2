import { AsyncLocalStorage } from 'node:async_hooks';
import { isRefusal } from '../world/refusal';
import { testsIn, type CircusEvent, type CircusState, type CircusTest } from './circus';
import type { EnvironmentLink } from './file-state';

/** Follows jest-circus through one test file, and fails the tests that the recorder holds something against. */
export class TestTracker implements EnvironmentLink {
  recorder: EnvironmentLink['recorder'];
  nextStack: EnvironmentLink['nextStack'];
  concurrency: EnvironmentLink['concurrency'];
  private readonly context = new AsyncLocalStorage<CircusTest>();
  private readonly running = new Set<CircusTest>();
  private readonly ourErrors = new WeakSet<object>();

  constructor(
    readonly project: string | undefined,
    readonly projectName: string | undefined,
    readonly tooLate: (error: Error) => void,
  ) {}

  currentTest(): CircusTest | undefined {
    // Hooks have no context of their own. They belong to the test that is running, where that is only one.
    return this.context.getStore() ?? (this.running.size === 1 ? [...this.running][0] : undefined);
  }

  handle({ name, test, asyncError, error, promise }: CircusEvent, state: CircusState): Promise<void> | undefined {
    if (name === 'add_test' && asyncError && this.nextStack) {
      asyncError.stack = this.nextStack();
      this.nextStack = undefined;
    } else if (name === 'run_start') {
      state.maxConcurrency = Math.max(state.maxConcurrency, this.concurrency ?? 0);
      // Now, since Jest 29 starts concurrent tests before their `test_start`.
      for (const each of testsIn(state.rootDescribeBlock)) if (this.recorder || each.concurrent) this.enclose(each);
    } else if (name === 'run_finish') {
      return this.recorder?.finishAll().then(() => this.finishFile(state));
    } else if (name === 'error') {
      // A refused call is reported by its world.
      if (!isRefusal(error)) this.recorder?.noteUncaught(error, promise);
    } else if (name === 'error_handled' && promise) {
      this.recorder?.noteHandled(promise);
    } else if (test && name === 'test_start') {
      this.running.add(test);
    } else if (test && ['test_done', 'test_skip', 'test_todo'].includes(name)) {
      this.running.delete(test);
      if (name === 'test_done') return this.recorder?.finishTest(test).then(() => this.charge(test));
    }
    return undefined;
  }

  /** Async hooks slow every promise in the process, so they do not outlive the file. */
  dispose(): void {
    this.context.disable();
  }

  /** A proxy keeps what Jest reads off a test's function: its length, for `done`, and whether it is a generator. */
  private enclose(test: CircusTest): void {
    if (typeof test.fn !== 'function') return;
    test.fn = new Proxy(test.fn, {
      apply: (body, receiver, args: unknown[]) => this.context.run(test, () => body.apply(receiver, args)),
    });
  }

  private charge(test: CircusTest): void {
    const errors = this.recorder?.errorsOf(test) ?? [];
    if (errors.length === 0) return;
    for (const error of errors) this.ourErrors.add(error);
    test.errors = [
      ...errors,
      ...test.errors.filter((error) => !this.ourErrors.has(error as object) && !isOurRefusal(error)),
    ];
  }

  private finishFile(state: CircusState): void {
    if (!this.recorder) return;
    for (const culprit of this.recorder.end()) {
      if (typeof culprit === 'string') state.unhandledErrors.push(...this.recorder.errorsOf(culprit));
      else this.charge(culprit as CircusTest);
    }
  }
}

/** circus keeps an error by itself, or paired with the place of its test. */
function isOurRefusal(error: unknown): boolean {
  return isRefusal(Array.isArray(error) ? error[0] : error);
}
