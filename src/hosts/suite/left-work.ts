import { performance } from 'node:perf_hooks';
import { currentRun, type RunEvent } from '../../run/run-context';
import type { RunScope } from '../../util/scope/run-scope';
import { grouped } from '../../util/text/count';
import { nextTurn, sleep } from '../../util/text/real-timers';
import { followWork, type Work } from './started-work';

const POLL_MS = 10;

interface Limits {
  /** For what may be meant to last, such as a child process, an open stream or a chain of timers. */
  anyMs: number;
  /** For the answer to a request, which is sure to be acted on. */
  answerMs: number;
}

type Left = Work & { run: RunScope<RunEvent> | undefined; startedBy: WeakRef<object> | undefined };

/** What runs have started and not ended. A worker is stopped soon after its last file, and would lose what that leads to. */
export class LeftWork {
  private readonly left = new Map<unknown, Left>();
  private stop: (() => void) | undefined;

  constructor(private readonly limits: Limits = { anyMs: 2000, answerMs: 15_000 }) {}

  /** `also` says whether code outside any run is followed too. */
  follow(also = () => false): void {
    this.stop ??= followWork({
      follows: () => currentRun.get() !== undefined || also(),
      // Only a request can fail its run. Other work must not keep the run's world in memory.
      start: (key, work) => {
        const run = currentRun.get();
        this.left.set(key, { ...work, run: work.unansweredBy && run, startedBy: run && new WeakRef(run) });
      },
      going: this.left,
    });
  }

  /** Waits for all left work, and for what that starts in turn. A run whose request is never answered cannot be judged, and fails. */
  async runOut(): Promise<void> {
    if (!this.stop) return;
    const { anyMs, answerMs } = this.limits;
    // Streams and node:http begin on the next tick.
    await nextTurn();
    await this.waitForAny();
    // A run that was cut off had no chance to await its requests.
    const asked = new Set(this.going().filter((work) => work.unansweredBy?.() && work.run?.signal.aborted === false));
    const unanswered = () => this.going().filter((work) => asked.has(work) && work.unansweredBy?.());
    if (asked.size > 0) {
      await waitWhile(() => unanswered().length > 0, performance.now() + answerMs - anyMs);
      await this.waitForAny();
    }
    for (const work of unanswered()) {
      const text = `a request to ${work.unansweredBy?.()} was left going, and had no answer after ${grouped(answerMs)} ms`;
      const details = ['What its answer would lead to cannot be checked. Await the request, or abort it.'];
      work.run?.emit({ kind: 'finding', finding: { kind: 'late-call', text, details, calls: [] } });
    }
    this.stop();
    this.stop = undefined;
    this.left.clear();
  }

  /** Waits for what one run has left. */
  async waitFor(run: object): Promise<void> {
    await nextTurn();
    await this.waitForAny(({ startedBy }) => startedBy?.deref() === run);
  }

  private async waitForAny(counts: (work: Left) => boolean = () => true): Promise<void> {
    const deadline = performance.now() + this.limits.anyMs;
    const isBusy = () => this.going().some((work) => (work.dueAt ?? 0) <= deadline && counts(work));
    // Looks twice, since a step such as unzipping an answer is not seen.
    while (isBusy() && performance.now() < deadline) await waitWhile(isBusy, deadline).then(pause);
  }

  private going(): Left[] {
    for (const [key, work] of this.left) if (!work.isGoing()) this.left.delete(key);
    return [...this.left.values()];
  }
}

const pause = () => sleep(POLL_MS);

async function waitWhile(holds: () => boolean, deadline: number): Promise<void> {
  while (holds() && performance.now() < deadline) await pause();
}
