import { AsyncLocalStorage } from 'node:async_hooks';
import type { Host, Invocation, TestPlace } from './host';
import { writeJournal } from './journal';
import { TimerWatch } from '../../edge/timer-watch';
import type { WorldWatcher } from './world-watcher';

/** In the async context of a file's code. What a hook leaves going shares its mark, and so learns when the hook has ended. */
export interface Mark<Test> {
  test?: Test;
  origin?: ReturnType<Host['originOfCode']>;
}

/** Follows the tests of one file. Each host extends this with its runner's events, and its way to fail a test. */
export abstract class TestTracker<Test extends object> {
  /** Absent until the file has loaded the package, so that a file with no world pays nothing. */
  failures: WorldWatcher<Test> | undefined;
  readonly timers = new TimerWatch(() => {
    const { test, origin } = this.context.getStore() ?? {};
    return test !== undefined || origin !== undefined;
  });
  readonly running = new Set<Test>();
  /** By its test, each scenario's index. */
  readonly scenarios = new Map<Test, number>();
  /** The errors that were added to tests here. They are replaced when a test is failed again. */
  protected readonly ourErrors = new WeakSet<object>();

  constructor(
    readonly file: TestPlace,
    readonly context = new AsyncLocalStorage<Mark<Test>>(),
  ) {}

  // Hooks have no context of their own. They belong to the test that is running, where that is only one.
  readonly currentTest = (): Test | undefined =>
    this.context.getStore()?.test ?? (this.running.size === 1 ? [...this.running][0] : undefined);

  readonly originOfCode = (): Mark<Test>['origin'] => this.context.getStore()?.origin;

  readonly attach = (failures: WorldWatcher<Test>): void => {
    this.failures = failures;
  };

  /** Async hooks slow every promise in the process. So they do not outlive the file, and a file with no world has none. */
  stopFollowing(): void {
    this.context.disable();
    this.timers.stop();
  }

  /** `tests` are in the order of the runner's results, since names cannot tell the reporter which result is whose. */
  protected journalEnd({ journal }: Invocation, tests: readonly Test[], hasFailedAny: boolean): void {
    const scenarios = tests.map((test) => this.scenarios.get(test) ?? null);
    if (this.scenarios.size > 0) writeJournal(journal, this.file, { type: 'positions', scenarios });
    if (hasFailedAny) writeJournal(journal, this.file, { type: 'failed' });
  }
}
