import type { Change } from '../diff/change';
import { formatChange } from '../diff/format-change';
import { grouped } from '../../util/text/count';
import { clearTimeout, setTimeout } from '../../util/text/real-timers';
import type { WorldData } from '../state/world-data';
import { WriteLog } from '../state/write-log';
import type { Blueprint } from './blueprint';

const MAX_SHOWN = 5;
/** A statement may be waiting for a transaction that is never ended. */
const SETTLE_MS = 2000;

/** What a world's stores and tools are sent after its end. The state stays as the agent left it. */
export class LateWork {
  /** The calls that have been refused for being late. */
  calls = 0;
  private callsSeen = 0;
  private readonly writes: WriteLog;
  private readonly changes: Change[] = [];
  private readonly timers = new Set<string>();

  constructor(
    blueprint: Blueprint,
    private readonly data: WorldData,
  ) {
    this.writes = new WriteLog(blueprint);
  }

  /** Whether there has been a call, or a write that is not ignored, since the last check. `timers` names those that were run meanwhile. */
  async check(hasRunTimers: boolean, timers: () => string[]): Promise<boolean> {
    if (hasRunTimers) await this.settle();
    const changes = this.data.takeLateWrites().flatMap(({ before, patches, after }) => {
      const written = this.writes.note([], before, after, patches).changes;
      return written.filter((change) => !this.writes.evidence(after).shape.ignoresChange(change));
    });
    for (const change of changes) this.changes.push(change);
    for (const timer of changes.length > 0 ? timers() : []) this.timers.add(timer);
    const wasCalled = this.calls > this.callsSeen;
    this.callsSeen = this.calls;
    return changes.length > 0 || wasCalled;
  }

  /** The message for all the writes that were found, if there were any. */
  describe(): string | undefined {
    const { changes, timers } = this;
    if (changes.length === 0) return undefined;
    const places = new Set(changes.slice(0, MAX_SHOWN).map(({ path }) => path.slice(1, 3).join('/')));
    return [
      `A store was written to after the run had ended, in ${[...places].join(', ')}:`,
      ...changes.slice(0, MAX_SHOWN).map(formatChange),
      ...(changes.length > MAX_SHOWN ? [`and ${grouped(changes.length - MAX_SHOWN)} more`] : []),
      ...(timers.size > 0
        ? [`That followed ${[...timers].join(' and ')}. Timers are run at once when a run ends.`]
        : []),
      'To check such a write, await it before the agent returns. If it is the app\'s own doing, "ignore" it in the world. ' +
        "If it is meant for later, as an expiry is, give the scenario acknowledge: ['late-write'].",
    ].join('\n');
  }

  private async settle(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const limit = new Promise((resolve) => (timer = setTimeout(resolve, SETTLE_MS)));
    // A store that cannot settle says so as it is closed.
    await Promise.race([limit, this.data.settle().catch(() => {})]);
    clearTimeout(timer);
  }
}
