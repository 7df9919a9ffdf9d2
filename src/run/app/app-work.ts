import { SOON_MS, type AppTimer } from '../../edge/app/control';
import { groupBy } from '../../util/json/group-by';
import { getOrInsert } from '../../util/memoize';
import { grouped } from '../../util/text/count';
import { realElapsed } from '../../util/text/real-now';
import { sleep } from '../../util/text/real-timers';
import type { AppCopy, Attached } from './app-copy';

/** Slower timers from before a run are the app's schedule, and no queue's. */
const SCHEDULE_MS = 60_000;
/** How often the timers from one line are run: the run's own, and a poller's, which gets more turns while it finds work. */
const STEPS = { own: 100, idlePoller: 2, poller: 10 };
const LOOK_MS = 1000;
/** A loop that has had so many turns may be waiting for the date. Moved sooner, that would get into prompts and rows, and spoil a replay. */
const TURNS_AT_TRUE_DATE = 20;

interface Pass {
  /** Slow timers are run too. */
  isLate?: boolean;
  /** Each timer sees the date at which it is due. */
  seesLaterTime?: true;
  /** Says when to give up. */
  isOver(): boolean;
  /** Whether the world has been written to since this was last asked. */
  hasWritten(): Promise<boolean>;
  onTimer?(timer: AppTimer): void;
}

const isOfPackage = ({ site }: AppTimer) => /^[^<]*(node_modules|-packages)/.test(site);

const pendingBySite = (timers: readonly AppTimer[]) =>
  groupBy(
    timers.filter(({ isPending }) => isPending),
    ({ site }) => site,
  );

export const describeTimer = ({ repeats, delayMs, site }: AppTimer) =>
  `${repeats ? 'an interval' : 'a timer'} of ${grouped(Math.round(delayMs))} ms (${site.split(' < ')[0]?.replace(`${process.cwd()}/`, '')})`;

/** Waits for what an app has left going. When nothing else is left, its timers are run at once, in the order in which they are due. */
export class AppWork {
  /** How the app has ended, once that has been seen. */
  ending: string | undefined;
  hasSlowTimers = false;
  /** A loop that the run has started in the project's own code, and that had not ended after all its turns. */
  unended: AppTimer | undefined;
  /** As last seen. */
  timers: readonly AppTimer[];
  /** By the line that set them, the timers from before the run, such as a queue's poller. A line that has set more since is the run's. */
  private readonly polling: Map<string, AppTimer[]>;
  private readonly steps = new Map<string, { all: number; idle: number }>();

  /** `quietMs` is for answers from real hosts, which nothing here sees on their way. */
  constructor(
    private readonly copy: AppCopy,
    private readonly attached: Attached,
    private readonly quietMs: number,
    timers: readonly AppTimer[] = attached.timers,
  ) {
    this.polling = pendingBySite((this.timers = timers));
  }

  /** Resolves to whether the app has become idle. */
  finish(pass: Pass): Promise<boolean> {
    return this.follow(pass).finally(() => this.copy.app.putClockBack());
  }

  private async follow({ isLate, seesLaterTime, isOver, hasWritten, onTimer }: Pass): Promise<boolean> {
    const { app } = this.copy;
    const { session, child } = this.attached;
    const { steps } = this;
    // A late pass goes on from the last, so that a poller is not run all over again.
    if (!isLate) steps.clear();
    const stepsOf = ({ site }: AppTimer) => getOrInsert(steps, site, () => ({ all: 0, idle: 0 }));
    const dueAt = new Map<string, number>();
    const counts = (timer: AppTimer) => {
      const { all, idle } = stepsOf(timer);
      if (!this.polling.has(timer.site)) return all < STEPS.own;
      return (
        timer.delayMs <= (isOfPackage(timer) ? SOON_MS : SCHEDULE_MS) && all < STEPS.poller && idle < STEPS.idlePoller
      );
    };

    for (let now = 0, quietSince = Infinity; !isOver();) {
      const { activity } = session;
      const { timers, ending } = await app.idle(LOOK_MS);
      child.hear();
      if ((this.ending ??= ending) !== undefined) return false;
      const isQuiet = timers && session.activity === activity && session.waiting.size === 0;
      if (!isQuiet) {
        quietSince = Infinity;
        await sleep(1);
        continue;
      }
      for (const [site, { length }] of pendingBySite(timers))
        if (length > (this.polling.get(site)?.length ?? 0)) this.polling.delete(site);
      const isSlow = ({ delayMs }: AppTimer) => delayMs > SOON_MS;
      const counted = timers.filter((timer) => counts(timer) && (isLate ?? !isSlow(timer)));
      this.hasSlowTimers = timers.some((timer) => timer.isPending && isSlow(timer) && counts(timer));
      const isOwn = (timer: AppTimer) => !this.polling.has(timer.site) && !isOfPackage(timer);
      this.unended = timers.find((timer) => timer.isPending && !isSlow(timer) && isOwn(timer) && !counts(timer));
      this.timers = timers;
      const dueOf = ({ id, dueInMs }: AppTimer) => getOrInsert(dueAt, id, () => now + dueInMs);
      const [next] = counted.filter(({ isPending }) => isPending).sort((one, other) => dueOf(one) - dueOf(other));
      // What a timer has done by itself since the last look may not have ended.
      for (const timer of counted.filter(({ isPending, id }) => !isPending && !dueAt.has(id))) stepsOf(timer).all++;
      if (counted.length > 0) quietSince = Infinity;
      if (dueAt.size > 0 && (await hasWritten())) for (const each of steps.values()) each.idle = 0;
      else if (counted.length === 0) {
        if (realElapsed() - (quietSince = Math.min(quietSince, realElapsed())) >= this.quietMs) return true;
        await sleep(this.quietMs / 4);
      }
      if (!next) continue;
      const earlyMs = Math.max(0, Math.ceil(dueOf(next) - now));
      now += earlyMs;
      dueAt.set(next.id, now + next.delayMs);
      stepsOf(next).all++;
      stepsOf(next).idle++;
      onTimer?.(next);
      await app.fire(next.id, earlyMs, seesLaterTime ?? stepsOf(next).all > TURNS_AT_TRUE_DATE);
    }
    return false;
  }
}
