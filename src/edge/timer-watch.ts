import { AsyncResource, createHook } from 'node:async_hooks';
import { clearTimeout } from 'node:timers';
import { intercept } from '../util/intercept';
import { realElapsed } from '../util/text/real-now';
import { callSitesAbove, captureOrigin, fileOf, isOwnFile } from '../util/text/stack';

/** A timeout or an interval of the app's, on the real clock or a fake one. */
export interface Timer {
  setAt: number;
  delayMs: number;
  repeats: boolean;
  /** The timer was set by a package, and not by the project's own code. */
  isOfPackage: boolean;
  /** The line that set the timer, and its next callers, with " < " between. */
  site: string;
  /** Has the stack of the line that set the timer. */
  origin: Error;
  /** The async context in which the timer was set. */
  context: AsyncResource;
  isPending(): boolean;
  clear(): void;
  /** Calls the callback now. A timeout is then over, and an interval keeps its schedule. */
  fire(): void;
  /** From now on only `fire` calls the callback. The app can still clear the timer. */
  suspend(): void;
}

type Callback = (...args: unknown[]) => unknown;

/** Node's private fields. Nothing public tells of a timer from node:timers/promises, or of one that was cleared. */
interface NodeTimeout extends NodeJS.Timeout {
  _onTimeout: Callback;
  _timerArgs: unknown[] | undefined;
  _idleTimeout: number;
  _repeat: number | null;
  _destroyed: boolean;
}

/** The clock of @sinonjs/fake-timers, which Jest and Vitest both use. `timers` is private, and a Map in newer versions. */
interface FakeClock {
  timers?: Map<number, unknown> | Record<number, unknown>;
  clearTimeout(handle: unknown): void;
  clearInterval(handle: unknown): void;
}

const NODE_TIMERS = /^node:(internal\/)?(async_hooks|timers|abort_controller)/;
const FAKE_TIMERS = /node_modules[\\/](@sinonjs|vitest)[\\/]/;
const NOT_THE_APPS =
  /^node:|node_modules[\\/](jest-(?!mock)[\w-]+|@jest|@sinonjs|vitest|@vitest[\\/]runner|undici)[\\/]/;
/** The limits of a pool or a client serve all runs, and running them early would time out another run's query. Its short timers make connections. */
const POOLS = /node_modules[\\/](pg-pool|postgres|tarn|ioredis|@redis|bullmq)[\\/]/;
const POOL_STEP_MS = 50;
const MAX_FRAMES = 12;

const cannotRead = (what: string) =>
  new Error(`agent-scenarios cannot follow ${what}, since their private fields have changed. Please report that.`);

/** Sees each timer that a test file's code sets. A host starts it before the file loads, since an app starts intervals as it loads. */
export class TimerWatch {
  private early: Timer[] = [];
  private listener = (timer: Timer): unknown => this.early.push(timer);
  private readonly fakeClocks = new WeakSet<FakeClock>();
  private readonly hook = createHook({
    init: (_id, type, _trigger, resource) => {
      if (type === 'Timeout') this.note(() => ofNode(resource as NodeTimeout), NODE_TIMERS);
    },
  }).enable();
  private isOn = true;

  /** `isFileCode` tells the test file's code from the runner's, and from what earlier files have left. */
  constructor(readonly isFileCode: () => boolean = () => true) {}

  /** The listener hears of earlier timers too, and is called in each timer's async context. */
  listen(listener: (timer: Timer) => void): void {
    this.listener = listener;
    for (const timer of this.early.splice(0)) timer.context.runInAsyncScope(listener, undefined, timer);
  }

  /** Follows the fake timers that this global object has now, if it has any. */
  followFakes(global: typeof globalThis): void {
    const { clock } = global.setTimeout as { clock?: FakeClock };
    if (!clock || this.fakeClocks.has(clock)) return;
    this.fakeClocks.add(clock);
    for (const name of ['setTimeout', 'setInterval'])
      intercept(clock, name, (call, args) => {
        const handle = call();
        this.note(() => ofFakeClock(clock, handle, args, name === 'setInterval'), FAKE_TIMERS);
        return handle;
      });
  }

  stop(): void {
    this.hook.disable();
    this.isOn = false;
    this.early = [];
  }

  /** `plumbing` matches the files that stand between this method and the code that sets the timer. */
  private note(read: () => Controls, plumbing: RegExp): void {
    if (!this.isOn || !this.isFileCode()) return;
    const sites = callSitesAbove(this.note, MAX_FRAMES).filter(fileOf);
    const isPlumbing = (site: NodeJS.CallSite) => plumbing.test(fileOf(site) ?? '');
    const callers = sites.slice(sites.findIndex(isPlumbing) + 1).filter((site) => !isPlumbing(site));
    const setter = callers[0] && fileOf(callers[0]);
    if (setter !== undefined && (NOT_THE_APPS.test(setter) || isOwnFile(setter))) return;
    const controls = read();
    if (POOLS.test(setter ?? '') && (controls.repeats || controls.delayMs > POOL_STEP_MS)) return;
    const context = new AsyncResource('AGENT_SCENARIOS_TIMER');
    const isOfPackage = /[\\/]node_modules[\\/]/.test(setter ?? '');
    const lines = callers
      .slice(0, 2)
      .map((each) => `${fileOf(each)}:${each.getLineNumber()}:${each.getColumnNumber()}`);
    // Node calls a loop's first turn in another way than its later ones.
    const site = lines.filter((line) => !line.startsWith('node:')).join(' < ');
    this.listener({ ...controls, isOfPackage, site, setAt: realElapsed(), origin: captureOrigin(this.note), context });
  }
}

type Controls = Omit<Timer, 'setAt' | 'site' | 'isOfPackage' | 'origin' | 'context'>;

function ofNode(timeout: NodeTimeout): Controls {
  const { _onTimeout, _idleTimeout, _repeat, _destroyed } = timeout;
  if (
    typeof _onTimeout !== 'function' ||
    typeof _idleTimeout !== 'number' ||
    _repeat === undefined ||
    _destroyed !== false
  )
    throw cannotRead(`the timers of Node ${process.version}`);
  return {
    delayMs: _idleTimeout,
    repeats: _repeat !== null,
    isPending: () => !timeout._destroyed,
    clear: () => clearTimeout(timeout),
    suspend() {
      timeout.unref()._onTimeout = () => timeout.refresh();
    },
    fire() {
      if (_repeat === null) {
        clearTimeout(timeout);
        // Node leaves these in a timeout that has fired, so that `refresh()` can start it again.
        Object.assign(timeout, { _onTimeout, _idleTimeout });
      }
      _onTimeout.apply(timeout, timeout._timerArgs ?? []);
    },
  };
}

function ofFakeClock(
  clock: FakeClock,
  handle: unknown,
  [callback, ms, ...args]: unknown[],
  repeats: boolean,
): Controls {
  const id = Number(handle);
  function isPending(): boolean {
    const { timers = {} } = clock;
    return 'has' in timers ? timers.has(id) : id in timers;
  }
  if (!isPending()) throw cannotRead("this runner's fake timers");
  const clear = () => (repeats ? clock.clearInterval(handle) : clock.clearTimeout(handle));
  function fire(): void {
    if (!repeats) clear();
    (callback as Callback)(...args);
  }
  // A fake timer fires only when the test asks for that, so there is nothing to suspend.
  return { delayMs: Number(ms) || 0, repeats, isPending, clear, fire, suspend() {} };
}
