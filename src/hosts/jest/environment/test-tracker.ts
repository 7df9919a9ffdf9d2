import { AsyncLocalStorage } from 'node:async_hooks';
import { isRefusal } from '../../../core/world/refusal';
import { addedTest, testsIn, type CircusEvent, type CircusHook, type CircusState, type CircusTest } from './circus';
import { readInvocation } from '../invocation';
import { writeJournal, type JournalSource } from '../../suite/journal';
import { WHOLE_FILE, type Charges, type Mark } from '../../suite/host';
import { chargesIn, scenarioOf, type EnvironmentLink } from '../link';
import { countOverlappingTests } from './overlapping-tests';
import { reportTooLate } from '../../suite/report-too-late';

/** The events that come once the file has loaded. The others come from its own code, whose mark must stay. */
const REPORTED = /^(test_|hook_|run_describe_|concurrent_)/;

/** Follows jest-circus through one test file, and fails the tests that the sandbox holds something against. */
export class TestTracker implements EnvironmentLink {
  readonly project: string | undefined;
  private readonly context = new AsyncLocalStorage<Mark<CircusTest>>();
  private readonly running = new Set<CircusTest>();
  private readonly ourErrors = new WeakSet<object>();
  private readonly scenarios = new Map<CircusTest, number>();

  private stopCounting: (() => void) | undefined;
  private hasRun = false;
  private readonly hookMarks = new WeakMap<CircusHook, Mark<CircusTest>>();

  constructor(
    private readonly global: object,
    private readonly source: JournalSource,
    readonly projectName: string | undefined,
  ) {
    this.project = source.project;
  }

  tooLate(error: Error): void {
    reportTooLate(readInvocation(), this.source, error);
    process.exitCode = 1;
  }

  currentTest(): CircusTest | undefined {
    // Hooks have no context of their own. They belong to the test that is running, where that is only one.
    return this.context.getStore()?.test ?? (this.running.size === 1 ? [...this.running][0] : undefined);
  }

  /** Marks all that Jest goes on to do with this file. Work that an earlier file has left going has no such mark. */
  enterFile(): void {
    this.context.enterWith({ origin: 'background' });
  }

  originOfCode() {
    return this.context.getStore()?.origin;
  }

  handle({ name, test, hook, asyncError, error, promise }: CircusEvent, state: CircusState): Promise<void> | undefined {
    const charges = chargesIn(this.global);
    const scenario = name === 'add_test' ? scenarioOf(addedTest(state)?.fn) : undefined;
    // Reporters and a base environment hear of this event next, and what they do is not the file's.
    if (charges && REPORTED.test(name)) this.context.enterWith({});
    if (charges && hook) this.markHook(hook, name === 'hook_start');
    if (scenario) {
      this.scenarios.set(addedTest(state), scenario.index);
      if (asyncError) asyncError.stack = scenario.stack();
      state.maxConcurrency = Math.max(state.maxConcurrency, scenario.concurrency);
      if (scenario.concurrency > 0) this.stopCounting ??= countOverlappingTests();
    } else if (name === 'run_start') {
      // Async hooks slow every promise, and a file with no world has no use for the mark.
      if (!charges) this.context.disable();
      // Now, since Jest 29 starts concurrent tests before their `test_start`.
      for (const each of testsIn(state.rootDescribeBlock))
        if (charges || each.concurrent) this.enclose(each, () => ({ test: each }));
    } else if (name === 'run_finish') {
      this.hasRun = true;
      return charges?.finishAll().then(() => this.finishFile(charges, state));
    } else if (name === 'error') {
      // A refused call is reported by its world.
      if (!isRefusal(error)) charges?.noteUncaught(error, promise);
    } else if (name === 'error_handled' && promise) {
      charges?.noteHandled(promise);
    } else if (test && name === 'test_start') {
      this.running.add(test);
    } else if (test && ['test_done', 'test_skip', 'test_todo'].includes(name)) {
      this.running.delete(test);
      if (name === 'test_done') return charges?.finishTest(test).then(() => this.charge(charges, test));
    }
    return undefined;
  }

  async dispose(): Promise<void> {
    // A file that throws as it loads is never run, but its stores have set variables and made files by then.
    if (!this.hasRun) await chargesIn(this.global)?.finishAll();
    // Async hooks slow every promise in the process, so they do not outlive the file.
    this.context.disable();
    this.stopCounting?.();
  }

  private markHook(hook: CircusHook, isStarting: boolean): void {
    const mark = this.hookMarks.get(hook);
    if (!mark) this.enclose(hook, () => this.hookMarks.get(hook) ?? {});
    if (isStarting) this.hookMarks.set(hook, { origin: 'hook' });
    else if (mark && hook.type.startsWith('before')) mark.origin = 'background';
  }

  /** A proxy keeps what Jest reads off a test's function: its length, for `done`, and whether it is a generator. */
  private enclose(owner: CircusTest | CircusHook, markOf: () => Mark<CircusTest>): void {
    if (typeof owner.fn !== 'function') return;
    owner.fn = new Proxy(owner.fn, {
      apply: (body, receiver, args: unknown[]) => this.context.run(markOf(), () => body.apply(receiver, args)),
    });
  }

  private charge(charges: Charges, test: CircusTest): void {
    const errors = charges.errorsOf(test);
    if (errors.length === 0) return;
    for (const error of errors) this.ourErrors.add(error);
    test.errors = [
      ...errors,
      ...test.errors.filter((error) => !this.ourErrors.has(error as object) && !isOurRefusal(error)),
    ];
  }

  private finishFile(charges: Charges, state: CircusState): void {
    for (const culprit of charges.end()) {
      if (culprit === WHOLE_FILE) state.unhandledErrors.push(...charges.errorsOf(culprit));
      else this.charge(charges, culprit as CircusTest);
    }
    if (this.scenarios.size === 0) return;
    // Names cannot tell the reporter which result is whose. Not earlier, since `--randomize` shuffles each block in turn.
    const scenarios = testsIn(state.rootDescribeBlock).map((test) => this.scenarios.get(test) ?? null);
    writeJournal(readInvocation().journal, this.source, { type: 'positions', scenarios });
  }
}

/** circus keeps an error by itself, or paired with the place of its test. */
function isOurRefusal(error: unknown): boolean {
  return isRefusal(Array.isArray(error) ? error[0] : error);
}
