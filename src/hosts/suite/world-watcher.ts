import { dirname } from 'node:path';
import { settingsIfValid } from '../../run/settings';
import { gate } from '../../edge/gate';
import { type Guard, guards, unguarded } from '../../core/world/guard';
import { fromFailure, fromMessage, type Finding } from '../../core/expectations/finding';
import { formatEvidence, headline } from '../../report/findings-text';
import { currentRun } from '../../run/run-context';
import { findingsFromThrown } from '../../run/thrown';
import { cleanUp } from '../../util/scope/clean-up';
import { messageOf } from '../../util/text/message-of';
import { clearTimeout, setImmediate, setTimeout } from '../../util/text/real-timers';
import { redactMessage } from '../../util/text/secrets';
import { errorAt } from '../../util/text/stack';
import type { Engine } from '../../core/world/engine';
import type { Watcher } from '../../core/world/watcher';
import { refuseIdleMocks } from './idle-mocks';
import { LeftWork } from './late/left-work';
import type { TimerWatch } from '../../edge/timer-watch';
import { folderWithoutReporter } from './shared-folder';
import { WHOLE_FILE, type TestOrFile } from './whole-file';
import { getOrInsert } from '../../util/memoize';

/** What is used here of the host. */
interface Host<Test> {
  readonly file: { testPath: string };
  readonly timers: TimerWatch;
  readonly invocation?: { journal?: string };
  currentTest(): Test | undefined;
  originOfCode(): string | undefined;
  fail(error: Error): void;
}

const DRAIN_MS = 1000;
const IF_MEANT = 'If that is meant, create the world with { enforce: false }, and check world.violations.';

/**
 * Knows every world made with `create()` in a test file, and which test or run each failure counts against.
 * The host asks for the failures, since only the host knows when a test can still be failed.
 */
export class WorldWatcher<Test> implements Watcher {
  private readonly owned = new Map<Test, Engine[]>();
  /** Errors are made when they are asked for, so that they show the calls that came after the violation too. */
  private readonly failures = new Map<TestOrFile<Test>, (() => Error)[]>();
  private readonly leftWork: LeftWork;
  /** By each enforced world of a plain test, that test, whose own timers end with the world. */
  private readonly testOf = new WeakMap<Engine, Test & object>();
  private readonly rejections = new Map<object, () => void>();
  private readonly sharedWorlds: Engine[] = [];
  private readonly cleanUps: (() => unknown)[] = [];
  private ended = false;

  constructor(
    private readonly host: Host<Test>,
    readonly noteInput: (path: string) => void,
  ) {
    this.leftWork = new LeftWork({
      timers: host.timers,
      testWithWorld: () => this.testWithWorld(),
      isBackground: () => host.originOfCode() !== undefined,
      hasOpenWorld: () => this.owned.size > 0,
    });
  }

  watch(engine: Engine, { enforce, origin }: { enforce: boolean; origin: Error }): void {
    refuseIdleMocks();
    const owner = this.host.currentTest();
    if (owner !== undefined) getOrInsert(this.owned, owner, () => []).push(engine);
    else if (isReachedByApp(engine)) this.sharedWorlds.push(engine);
    if (enforce && typeof owner === 'object' && owner) this.testOf.set(engine, owner);
    const findingsOf = new Map<TestOrFile<Test>, Finding[]>();

    const note = (finding: Finding) => {
      const run = currentRun.get();
      if (run) return run.emit({ kind: 'finding', finding: inSecondWorld(finding) });
      // A world made outside any test is shared, and what is done to it counts against the test that did it.
      const blamed = owner ?? this.host.currentTest() ?? WHOLE_FILE;
      const findings = getOrInsert(findingsOf, blamed, () => []);
      if (findings.some(({ text }) => text === finding.text && finding.calls.length === 0)) return;
      findings.push(finding);
      if (findings.length > 1 && !this.ended) return;
      this.failLater(blamed, () => {
        const lines = [
          `This test's world saw ${headline(findings)}`,
          ...formatEvidence(engine.secrets.redactMessages({ findings, calls: engine.calls })),
        ];
        return errorAt(origin, lines.join('\n'));
      });
    };
    engine.scope.on('failure', ({ failure }) => {
      // A tool's mistake has reached its caller, and a test may expect it.
      const isEnforced = enforce || !('rule' in failure || failure.kind === 'late-write');
      if (failure.kind !== 'tool-mistake' && isEnforced) note(fromFailure(failure));
    });
    engine.scope.on('doubt', (event) => {
      const run = currentRun.get();
      if (run) run.emit(event);
      else if (enforce && settingsIfValid(dirname(this.host.file.testPath))?.strict !== false)
        note(fromMessage('author', `${event.doubt}\n${IF_MEANT}`));
      else if (enforce) process.stderr.write(`Doubt:\n  ${redactMessage(event.doubt)}\n`);
    });
  }

  newest(fits: (engine: Engine) => boolean): Engine | undefined {
    const test = this.owned.size > 0 ? this.host.currentTest() : undefined;
    const own = (test !== undefined && this.owned.get(test)) || [];
    const open = [...this.sharedWorlds, ...own].findLast((engine) => !engine.isClosed && fits(engine));
    return open ?? this.worldInPlace(fits);
  }

  worldInPlace(fits: (engine: Engine) => boolean): Engine | undefined {
    return this.leftWork.worldInPlace(fits);
  }

  currentTest(): Test | undefined {
    return this.host.currentTest();
  }

  guardOfEarlyWork(): Guard | undefined {
    return this.leftWork.guardOfEarlyWork(() => this.host.currentTest());
  }

  followWork(): void {
    if (!this.ended) this.leftWork.follow();
  }

  finishWork(engine: Engine): Promise<void> | undefined {
    return this.ended ? undefined : this.leftWork.finish(engine, this.testOf.get(engine));
  }

  sharedFolder(): string {
    return this.host.invocation?.journal ?? folderWithoutReporter();
  }

  failFile(message: string): void {
    this.failLater(WHOLE_FILE, () =>
      Object.assign(new Error(redactMessage(message)), { stack: redactMessage(message) }),
    );
  }

  onFileEnd(cleanUp: () => unknown): void {
    this.cleanUps.push(cleanUp);
  }

  /** The host fails a test for an error that nothing caught, so the run that it came from has failed too. */
  noteUncaught(error: unknown, promise: object | undefined): void {
    const run = currentRun.get();
    if (!run) return;
    const fail = () =>
      findingsFromThrown(error, 'agent', 'left uncaught').forEach((finding) => run.emit({ kind: 'finding', finding }));
    // The host forgives a rejection that is handled before its test ends.
    if (promise) this.rejections.set(promise, fail);
    else fail();
  }

  noteHandled(promise: object): void {
    this.rejections.delete(promise);
  }

  /** For a scenario that starts. Gives a function that fails its test, however much later it is called. */
  holdCurrentTest(): (error: Error) => void {
    const blamed = this.host.currentTest() ?? WHOLE_FILE;
    return (error) => this.failLater(blamed, () => error);
  }

  /** Lets the calls that the test did not await finish, and closes its worlds. */
  async finishTest(test: Test): Promise<void> {
    this.failForRejections();
    const engines = this.owned.get(test) ?? [];
    this.owned.delete(test);
    if (engines.some((engine) => engine.unfinished || engine.blueprint.stores.size > 0)) {
      let timer;
      const limit = new Promise((resolve) => (timer = setTimeout(resolve, DRAIN_MS)));
      await Promise.race([limit, Promise.all(engines.map((engine) => engine.settle()))]);
      clearTimeout(timer);
      await new Promise((resolve) => setImmediate(resolve));
    }
    for (const engine of engines) engine.close('its test had ended. To share a world, create it in beforeAll');
    await Promise.all(engines.map(async ({ released }) => released));
  }

  /** Waits for the work that runs have left, which may take many seconds, and closes the rest. */
  async finishAll(): Promise<void> {
    await this.leftWork.finishFile();
    await gate().settleChildren();
    this.failForRejections();
    await Promise.all([...this.owned.keys()].map((test) => this.finishTest(test)));
    for (const engine of this.sharedWorlds) engine.close('its test file had ended');
    await Promise.all(this.sharedWorlds.map(async ({ released }) => released));
    this.leftWork.stop();
    // A failed clean-up may have left a database behind, but says nothing of the agent, so it fails no test.
    for (const error of await cleanUp(this.cleanUps.splice(0))) {
      const message = `A store could not clean up after ${this.host.file.testPath}: ${messageOf(error)}`;
      process.stderr.write(`\n${redactMessage(message)}\n`);
    }
  }

  /** All failures of a test, in any of its tries, so that a retry cannot hide one. */
  errorsOf(blamed: TestOrFile<Test>): Error[] {
    const errors = (this.failures.get(blamed) ?? []).map((make) => make());
    return errors.filter((error, index) => errors.findIndex(({ message }) => message === error.message) === index);
  }

  /** The tests that have failures. From here on, whatever goes wrong is too late. */
  end(): TestOrFile<Test>[] {
    this.ended = true;
    return [...this.failures.keys()];
  }

  private testWithWorld(): object | undefined {
    const { host, owned } = this;
    if (owned.size === 0 || guards().get() === null || host.originOfCode() || !host.timers.isFileCode())
      return undefined;
    const test = host.currentTest();
    return test === undefined
      ? undefined
      : owned
          .get(test)
          ?.map((engine) => this.testOf.get(engine))
          .find(Boolean);
  }

  private failForRejections(): void {
    for (const fail of this.rejections.values()) fail();
    this.rejections.clear();
  }

  private failLater(blamed: TestOrFile<Test>, make: () => Error): void {
    if (this.ended) unguarded(() => this.host.fail(make()));
    else getOrInsert(this.failures, blamed, () => []).push(make);
  }
}

const isReachedByApp = ({ blueprint: { stores, tools } }: Engine) =>
  stores.size > 0 || [...tools.values()].some(({ own }) => own);

/** A second world's calls are not in the run's own trace. */
function inSecondWorld({ text, calls: _, ...finding }: Finding): Finding {
  return { ...finding, text: `${text}, in a world made with create()`, calls: [] };
}
