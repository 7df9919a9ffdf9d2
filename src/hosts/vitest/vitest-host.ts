import type { AsyncLocalStorage } from 'node:async_hooks';
import { relative } from 'node:path';
import type { DeclaredTest, Host } from '../suite/host';
import { WHOLE_FILE } from '../suite/whole-file';
import { reportTooLate } from '../suite/report-too-late';
import { commandWith } from '../suite/rerun';
import { TestTracker, type Mark } from '../suite/test-tracker';
import { namePattern } from '../../util/text/shell';
import { unsupported } from './api';
import type { File, Hook, Runner, Suite, Test, Vitest, VitestInvocation } from './api';

const testsIn = (suite: Suite): Test[] => suite.tasks.flatMap((task) => (task.type === 'test' ? task : testsIn(task)));

/** The groups that a task is in, the outermost first. */
const suitesAbove = ({ suite }: Test | Suite): Suite[] =>
  suite && !('filepath' in suite) ? [...suitesAbove(suite), suite] : [];

/** In place, since Vitest may be about to send that very object. */
const markFailed = (task: Test | Suite) =>
  Object.assign((task.result ??= { state: 'fail' }), { state: 'fail' } as const);

/** Vitest, for one test file. */
export class VitestHost extends TestTracker<Test> implements Host<Test> {
  constructor(
    private readonly vitest: Vitest,
    private readonly config: Runner['config'],
    private readonly task: File,
    readonly invocation: VitestInvocation,
    context: AsyncLocalStorage<Mark<Test>>,
  ) {
    super({ testPath: task.filepath, project: config.name ?? '', projectName: config.name || undefined }, context);
  }

  declare({ title, index, mode, concurrency, run }: DeclaredTest): void {
    const { vitest, config } = this;
    config.maxConcurrency = Math.max(config.maxConcurrency, concurrency);
    const order = concurrency > 0 ? { concurrent: true } : { concurrent: false, sequential: true };
    vitest.test(title, { timeout: 0, fails: false, ...order, ...(mode && { [mode]: true }) }, async ({ task }) => {
      await run([...suitesAbove(task), task].map(({ name }) => name).join(' '));
      if (config.expect?.requireAssertions) vitest.expect(task.name).toBe(task.name);
    });
    const added = vitest.getCurrentSuite().tasks.at(-1);
    if (added?.name !== title) throw unsupported('find the test that it has declared');
    this.scenarios.set(added as Test, index);
  }

  todo(title: string): void {
    this.vitest.test.todo(title);
  }

  /** Marks the hooks that come before a group's tests. Vitest calls the others with no mark. */
  markHooks(suite: Suite): void {
    const { beforeAll, beforeEach } = this.vitest.getHooks(suite) ?? { beforeAll: [], beforeEach: [] };
    if (!beforeAll || !beforeEach) throw unsupported("find a group's hooks");
    const apply = (hook: Hook, receiver: unknown, args: unknown[]) => {
      const mark: Mark<Test> = { origin: 'hook' };
      return this.context.run(mark, async () => hook.apply(receiver, args)).finally(() => (mark.origin = 'background'));
    };
    for (const hooks of [beforeAll, beforeEach])
      hooks.splice(0, Infinity, ...hooks.map((hook) => new Proxy(hook, { apply })));
  }

  fail(error: Error): void {
    reportTooLate(this.invocation, this.file, error);
  }

  rerunCommand(name: string): (variable: string) => string {
    const { testPath, projectName } = this.file;
    // From version 5, a ">" stands between the titles of groups and tests.
    const pattern = namePattern(name).replaceAll(' ', '[ >]+');
    const selection = [relative(process.cwd(), testPath), ...(projectName ? ['--project', projectName] : [])];
    return (variable) =>
      commandWith([variable], 'npx vitest run', [...this.invocation.configArguments, ...selection, '-t', pattern]);
  }

  /** Fails a test, or the file, with all of its recorded failures. Returns the tasks that this has changed. */
  addFailures(target: Test | typeof WHOLE_FILE): (Test | Suite)[] {
    const recorded = this.failures?.errorsOf(target) ?? [];
    const errors = recorded.map(({ name, message, stack }) => ({ name, message, stack }));
    if (errors.length === 0) return [];
    for (const error of errors) this.ourErrors.add(error);
    const task = target === WHOLE_FILE ? this.task : target;
    const result = markFailed(task);
    // From version 5, Vitest prints the errors of each attempt.
    const { attempts = [] }: typeof result & { attempts?: (typeof result)[] } = result;
    for (const each of [result, ...attempts.slice(-1)]) {
      const others = (each.errors ?? []).filter((error) => !this.ourErrors.has(error));
      Object.assign(each, { state: 'fail', errors: [...errors, ...others] });
    }
    // A test may have skipped itself after the harm was done.
    task.mode = 'run';
    return [task];
  }

  async finish(): Promise<(Test | Suite)[]> {
    const { failures, task } = this;
    await failures?.finishAll();
    const failed = (failures?.end() ?? []).flatMap((target) => this.addFailures(target));
    const around = failed.flatMap((each) => [task, ...suitesAbove(each)]);
    for (const suite of around) markFailed(suite);
    this.stopFollowing();
    this.journalEnd(this.invocation, testsIn(task), failed.length > 0);
    return [...failed, ...around];
  }
}
