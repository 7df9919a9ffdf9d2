import { runningWorlds } from '../../../core/world/current-world';
import { worldInUse, type Engine } from '../../../core/world/engine';
import { guards, type Guard } from '../../../core/world/guard';
import type { WorldGuard } from '../../../core/world/guarded-world';
import { isRefusal } from '../../../core/world/refusal';
import { gate } from '../../../edge/gate';
import { intercept } from '../../../util/intercept';
import { getOrInsert } from '../../../util/memoize';
import { outsideAllRuns } from '../../../util/scope/context';
import { grouped } from '../../../util/text/count';
import { messageOf } from '../../../util/text/message-of';
import { realElapsed } from '../../../util/text/real-now';
import { userPlace } from '../../../util/text/stack';
import { PendingTimers, type Pending } from './pending-timers';
import type { Timer, TimerWatch } from '../../../edge/timer-watch';
import { WorkInProgress, type Limits } from './work-in-progress';

/** How far an interval or a chain is followed with no write. A tick that uses a file or a socket is slower, and counts as more. */
const STEPS = { own: 100, shared: 10, withWork: 5 };
/** A run's timers that still write after this many passes would go on writing in the next run, and are cleared. */
const OWN_PASSES = 3;
/** Timers of the app that are slower than these are its schedule, or a test's safety net, and no queue's. */
const SHARED_MS = { loop: 60_000, once: 10_000, besideOtherRuns: 2000 };
/** A timer that is due later than this might have been cleared, or never have fired, so it may write to nothing real. */
const SOON_MS = 2000;
/** For work that is about to end, where a world has no reason to wait longer. */
const BRIEF_MS = 100;

const BACKGROUND = Symbol('background');

const UNKNOWN_WRITER =
  'A timer that all runs share, such as the worker of a queue, did work while several runs were going, so it cannot be told whose that was. ' +
  'Set "concurrency" to 1, or bind each job to its run with AsyncResource.bind(), from node:async_hooks.';

/** What is used here of a test file. */
interface File {
  timers: TimerWatch;
  /** The test that the running code is a part of, if that test has a world of its own. */
  testWithWorld(): object | undefined;
  /** Whether the running code was begun as the file loaded, or in a hook. */
  isBackground(): boolean;
  /** Whether a plain test has a world that is open. */
  hasOpenWorld(): boolean;
}

/** A world is known by its guard, since a server of the test file's handles a run's request with only that. */
const worldOfCode = () => worldInUse.get()?.guard ?? guards().get()?.world;

/**
 * Finishes what a world's code has left going, while its stores are still open and before another run has the use of them.
 * Requests and children are waited for. Timers are run at once: first the world's own, and then those that the app keeps for all runs.
 */
export class LeftWork {
  /** While timers of no world are run early, this is the world that their code reaches. */
  private standIn: { engine: Engine; wasUsed: boolean } | undefined;
  private standInFree: Promise<unknown> = Promise.resolve();
  private readonly pending = new PendingTimers();
  private work: WorkInProgress | undefined;
  /** The worlds and tests whose timers have been run. A timer of theirs that goes on may be serving the whole app. */
  private readonly finished = new WeakSet<object>();
  /** By whose timer is being run long before it is due, the guard of the world that it is run for. */
  private readonly early = new Map<unknown, WorldGuard>();
  /** The worlds that were closed with their work still going. */
  private readonly putOff: [Engine, object | undefined][] = [];

  constructor(
    private readonly file: File,
    private readonly limits: Limits = { anyMs: 2000, answerMs: 15_000 },
  ) {
    file.timers.listen((timer) => {
      const owner = worldOfCode() ?? file.testWithWorld();
      if (owner || (guards().get() === undefined && file.isBackground())) this.pending.add(timer, owner);
    });
    file.timers.followFakes(globalThis);
  }

  /** To be called as a world opens, and again when fake timers may have been installed. */
  follow(): WorkInProgress {
    this.file.timers.followFakes(globalThis);
    return (this.work ??= new WorkInProgress(() => this.ownerOfCode(), this.limits));
  }

  /** For code that has no world of its own, or whose own has been released. */
  worldInPlace(fits: (engine: Engine) => boolean): Engine | undefined {
    const { standIn } = this;
    if (!standIn || !fits(standIn.engine)) return undefined;
    standIn.wasUsed = true;
    return standIn.engine;
  }

  /** Code outside runs is open, but not while its timer is run early. `testOfCode` gives the test that the code is a part of. */
  guardOfEarlyWork(testOfCode: () => unknown): Guard | undefined {
    if (this.early.size === 0) return undefined;
    const guard = this.early.get(this.file.isBackground() ? BACKGROUND : testOfCode())?.of(undefined, []);
    return guard && { ...guard, refuse: (refusal) => guard.refuse({ ...refusal, reason: 'early' }) };
  }

  /** For a world that has just closed. `test` is the plain test that made it. Gives nothing if there is nothing to wait for. */
  finish(engine: Engine, test?: object): Promise<void> | undefined {
    const isOwn = ({ owner }: { owner: unknown }) => owner === engine.guard || (test !== undefined && owner === test);
    this.noteWaitForClock(engine);
    const hasTimers = this.pending.list((each) => isOwn(each) || this.isShared(each)).length > 0;
    if (hasTimers || engine.data.isExposed) return outsideAllRuns(() => this.runOut(engine, test));
    if (this.follow().going(isOwn).length > 0) this.putOff.push([engine, test]);
    return undefined;
  }

  /** A worker is stopped soon after its last file, and would lose what is still going. */
  async finishFile(): Promise<void> {
    const { work } = this;
    if (!work) return;
    await outsideAllRuns(async () => {
      await work.outwait(() => true);
      for (const [engine, test] of this.putOff.splice(0)) await this.runOwnTimers(engine, test);
    });
  }

  stop(): void {
    this.work?.stop();
    this.work = undefined;
    this.file.timers.stop();
  }

  /** A rate limiter that has seen the clock ahead makes its next user wait until then. */
  private noteWaitForClock(engine: Engine): void {
    const { seenAheadMs } = this.pending;
    const isWait = ({ owner, timer: { repeats, delayMs } }: Pending) =>
      owner === engine.guard && !repeats && delayMs > SOON_MS && delayMs < seenAheadMs + SOON_MS;
    const [wait] = seenAheadMs > SOON_MS ? this.pending.list(isWait) : [];
    if (!wait) return;
    const text =
      `The run was cut off with ${describe(wait.timer)} still set. An earlier run's timer was run ${grouped(seenAheadMs)} ms early, and read the clock. ` +
      'If a rate limiter that runs share has kept that time, clear that timer before the agent returns, or make a limiter for each run.';
    // A run that is cut off is aborted just after its world has closed.
    engine.scope.signal.addEventListener('abort', () => engine.scope.emit({ kind: 'note', text }));
  }

  private async runOut(engine: Engine, test: object | undefined): Promise<void> {
    const work = this.follow();
    const isOwn = ({ owner }: { owner: unknown }) => owner === engine.guard;
    // A write through an address that runs share would reach the next run's copy. Any other late use of a store fails its own run.
    if (engine.data.isExposed) await work.outwait(isOwn);
    else if (this.pending.list(isOwn).length > 0) await work.waitFor(isOwn, BRIEF_MS);
    // A timer may be the time limit of work in progress, and running it would hide what that work leads to.
    if (!engine.data.isExposed && work.going(isOwn).length > 0) this.putOff.push([engine, test]);
    else await this.runOwnTimers(engine, test);
    await this.runSharedTimers(engine);
  }

  private async runOwnTimers(engine: Engine, test: object | undefined): Promise<void> {
    const takes = ({ owner }: Pending) => owner === engine.guard || (test !== undefined && owner === test);
    const seesLaterTime = () => worldOfCode() === engine.guard;
    const run = (pending: Pending, aheadMs: number) => this.runTimer(pending, aheadMs, engine, true);
    let passes = 0;
    while (await checkAfter(engine, await this.pending.runEarly({ takes, steps: STEPS.own, seesLaterTime, run }))) {
      if (++passes < OWN_PASSES) continue;
      for (const { timer } of this.pending.list(takes)) timer.clear();
    }
    this.finished.add(engine.guard);
    if (test) this.finished.add(test);
  }

  /** One world at a time, since nothing in these timers' async context says which world they are run for. */
  private async runSharedTimers(engine: Engine): Promise<void> {
    const others = () => [...runningWorlds()].filter((each) => each !== engine);
    const takes = (pending: Pending) =>
      this.isShared(pending) &&
      (pending.timer.repeats || pending.timer.delayMs <= SHARED_MS.besideOtherRuns || others().length === 0);
    const drain = async () => {
      // Only a run can be failed for another's job, so no other world may take one.
      if (!runningWorlds().has(engine) && (others().length > 0 || this.file.hasOpenWorld())) return;
      const [standIn, deadline] = [{ engine, wasUsed: false }, realElapsed() + this.limits.anyMs];
      const repeated = leftAgain(this.pending.list(takes));
      const pass = {
        takes: (pending: Pending) => !repeated.has(pending) && takes(pending),
        steps: STEPS.shared,
        run: (pending: Pending, aheadMs: number) => this.runTimer(pending, aheadMs, engine, false),
      };
      this.standIn = standIn;
      while ((await checkAfter(engine, await this.pending.runEarly(pass))) && realElapsed() < deadline)
        if (standIn.wasUsed && others().length > 0) for (const each of runningWorlds()) each.fail(UNKNOWN_WRITER);
      this.standIn = undefined;
    };
    if (this.pending.list(takes).length > 0) await (this.standInFree = this.standInFree.then(drain));
  }

  /** `isOwn` tells the world's own timers from the app's. Resolves to the number of steps that the timer counts as. */
  private async runTimer({ timer, owner }: Pending, aheadMs: number, engine: Engine, isOwn: boolean): Promise<number> {
    const [since, { uses }] = [realElapsed(), engine.data];
    // A timer that an earlier run has left still has that run's guard.
    const barred = aheadMs > SOON_MS ? [engine.guard, ...(isGuard(owner) ? [owner] : [])] : [];
    const isRoutine = !isOwn || timer.repeats || timer.isOfPackage;
    setEarly(barred, { isRoutine, describe: () => describe(timer) });
    if (barred.length > 0) this.early.set(owner ?? BACKGROUND, engine.guard);
    const restoreExit = intercept(process, 'exit', () => {
      throw new Error('process.exit() was called');
    });
    try {
      // A plain test's own code has no world in its async context.
      timer.context.runInAsyncScope(() => worldInUse.run(isOwn ? engine : undefined, () => timer.fire()));
    } catch (error) {
      const message =
        `After the end, ${describe(timer)} threw: ${messageOf(error)}\n` +
        "Clear it when its work is done. If it is meant for later, give the scenario acknowledge: ['late-write'].";
      if (!isRefusal(error) && !engine.hasFailedWith(messageOf(error)))
        engine.scope.emit({ kind: 'failure', failure: { kind: 'late-write', message } });
    } finally {
      restoreExit();
    }
    const hasWaited = await this.follow().outwait((work) => work.owner === engine.guard && work.startedAt >= since);
    setEarly(barred, undefined);
    this.early.delete(owner ?? BACKGROUND);
    // A poller that a run has started would, at its next tick, look for that run's closed store.
    const isPoller = (each: Pending) =>
      (each.timer === timer || each.timer.setAt >= since) &&
      (each.owner === engine.guard || this.finished.has(each.owner ?? {}));
    if (engine.data.uses > uses) for (const each of this.pending.list(isPoller)) each.timer.suspend();
    return hasWaited ? STEPS.withWork : 1;
  }

  private isShared({ owner, timer, isFollowUp }: Pending): boolean {
    const limitMs = timer.repeats || isFollowUp ? SHARED_MS.loop : SHARED_MS.once;
    return (!owner || this.finished.has(owner)) && timer.delayMs <= limitMs;
  }

  private ownerOfCode(): object | undefined {
    const owner = worldOfCode() ?? this.file.testWithWorld();
    if (!this.standIn || (owner && !this.finished.has(owner))) return owner;
    return owner || (guards().get() === undefined && this.file.isBackground()) ? this.standIn.engine.guard : undefined;
  }
}

const isGuard = (owner: object | undefined): owner is WorldGuard => owner !== undefined && 'earlyTimer' in owner;

function setEarly(barred: readonly WorldGuard[], timer: WorldGuard['earlyTimer']): void {
  for (const guard of barred) guard.earlyTimer = timer;
  if (barred.length > 0) gate().refreshChildren();
}

/** Whether the world has been written to or called since it was last asked. That fails it, and names these timers. */
const checkAfter = (engine: Engine, fired: readonly Timer[]) =>
  engine.lateWork.check(fired.length > 0, () => [...new Set(fired.slice(0, 20).map(describe))].slice(0, 3));

/** An app may leave an interval in each run, and later runs need not tick them all. Gives all but the first run's from each line. */
function leftAgain(all: readonly Pending[]): Set<Pending> {
  const first = new Map<string | undefined, object>();
  return new Set(
    all.filter(({ owner, timer }) => owner && getOrInsert(first, timer.origin.stack, () => owner) !== owner),
  );
}

function describe({ repeats, delayMs, origin }: Timer): string {
  const place = userPlace(origin);
  return `${repeats ? 'an interval' : 'a timer'} of ${grouped(Math.round(delayMs))} ms${place ? ` (${place.file}:${place.line})` : ''}`;
}
