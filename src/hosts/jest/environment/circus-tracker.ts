import type { Circus, Config } from '@jest/types';
import { isRefusal } from '../../../core/world/refusal';
import type { TestPlace } from '../../suite/host';
import { WHOLE_FILE } from '../../suite/whole-file';
import { reportTooLate } from '../../suite/report-too-late';
import { TestTracker, type Mark } from '../../suite/test-tracker';
import { gatesWithoutReporter } from '../gates-without-reporter';
import { readInvocation } from '../invocation';
import { scenarioOf } from '../link';
import { addedTest, testsIn } from './circus';
import { countOverlappingTests } from './overlapping-tests';
import { userFrames } from '../../../util/text/stack';

type Test = Circus.TestEntry;

/** The events that come once the file has loaded. The others come from the file's own code, whose mark must stay. */
const REPORTED = /^(test_|hook_|run_describe_|concurrent_)/;

/** Follows jest-circus through one test file, and fails the tests whose worlds have failed. */
export class CircusTracker extends TestTracker<Test> {
  private stopCounting: (() => void) | undefined;
  private hasRun = false;
  private readonly hookMarks = new WeakMap<Circus.Hook, Mark<Test>>();

  constructor(
    file: TestPlace,
    private readonly globalConfig: Config.GlobalConfig,
  ) {
    super(file);
  }

  readonly fail = (error: Error): void => {
    reportTooLate(readInvocation(), this.file, error);
    process.exitCode = 1;
  };

  handle(event: Circus.Event, state: Circus.State): Promise<void> | undefined {
    const { failures } = this;
    // Reporters and a base environment hear of this event next, and what they do is not the file's.
    if (failures && REPORTED.test(event.name)) this.context.enterWith({});
    if (failures && 'hook' in event) this.markHook(event.hook, event.name === 'hook_start');

    if (event.name === 'add_test') this.noteScenario(event.asyncError, state);
    else if (event.name === 'run_start') {
      if (!failures) this.stopFollowing();
      // Now, since Jest 29 starts concurrent tests before their `test_start`.
      for (const test of testsIn(state.rootDescribeBlock))
        if (failures || test.concurrent) this.enclose(test, () => ({ test }));
    } else if (event.name === 'run_finish') return this.finishFile(state);
    // A refused call is reported by its world.
    else if (event.name === 'error' && !isRefusal(event.error)) failures?.noteUncaught(event.error, event.promise);
    else if (event.name === 'error_handled') failures?.noteHandled(event.promise);
    else if (event.name === 'test_start') this.running.add(event.test);
    else if (event.name === 'test_done' || event.name === 'test_skip' || event.name === 'test_todo') {
      this.running.delete(event.test);
      if (event.name === 'test_done') return failures?.finishTest(event.test).then(() => this.failTest(event.test));
    }
    return undefined;
  }

  async dispose(): Promise<void> {
    // A file that throws as it loads is never run, but its stores have set variables and made files by then.
    if (!this.hasRun) await this.failures?.finishAll();
    this.stopFollowing();
    this.stopCounting?.();
  }

  private noteScenario(asyncError: Error, state: Circus.State): void {
    const scenario = scenarioOf(addedTest(state)?.fn);
    if (!scenario) return;
    this.scenarios.set(addedTest(state), scenario.index);
    // So that editors find the user's line.
    asyncError.stack = ['Error', ...userFrames(scenario.origin)].join('\n');
    state.maxConcurrency = Math.max(state.maxConcurrency, scenario.concurrency);
    if (scenario.concurrency > 0) this.stopCounting ??= countOverlappingTests();
  }

  private markHook(hook: Circus.Hook, isStarting: boolean): void {
    const mark = this.hookMarks.get(hook);
    if (!mark) this.enclose(hook, () => this.hookMarks.get(hook) ?? {});
    if (isStarting) this.hookMarks.set(hook, { origin: 'hook' });
    else if (mark && hook.type.startsWith('before')) mark.origin = 'background';
  }

  /** A proxy keeps what Jest reads off a test's function: its length, for `done`, and whether it is a generator. */
  private enclose(owner: Test | Circus.Hook, markOf: () => Mark<Test>): void {
    if (typeof owner.fn !== 'function') return;
    owner.fn = new Proxy(owner.fn, {
      apply: (body, receiver, args): unknown => this.context.run(markOf(), Reflect.apply, body, receiver, args),
    });
  }

  private failTest(test: Test): void {
    const errors = this.failures?.errorsOf(test) ?? [];
    if (errors.length === 0) return;
    for (const error of errors) this.ourErrors.add(error);
    // circus keeps an error by itself, or paired with the place of its test.
    const isOurs = (error: object) => this.ourErrors.has(error) || isRefusal(Array.isArray(error) ? error[0] : error);
    test.errors = [...errors, ...(test.errors as object[]).filter((error) => !isOurs(error))];
  }

  private async finishFile(state: Circus.State): Promise<void> {
    const { failures } = this;
    this.hasRun = true;
    await failures?.finishAll();
    const failed = failures?.end() ?? [];
    for (const target of failed) if (target !== WHOLE_FILE) this.failTest(target);
    const hasScenario = [...this.scenarios.keys()].some(({ status }) => status === 'done');
    const errors = [...(failures?.errorsOf(WHOLE_FILE) ?? []), ...gatesWithoutReporter(this.globalConfig, hasScenario)];
    state.unhandledErrors.push(...errors);
    // Not earlier, since `--randomize` shuffles each block in turn.
    this.journalEnd(readInvocation(), testsIn(state.rootDescribeBlock), failed.length > 0);
  }
}
