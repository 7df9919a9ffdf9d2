import { currentRun, type RunEvent } from '../../../run/run-context';
import type { RunScope } from '../../../util/scope/run-scope';
import { grouped } from '../../../util/text/count';
import { realElapsed } from '../../../util/text/real-now';
import { nextTurn, sleep } from '../../../util/text/real-timers';
import { followWork, type Work } from './started-work';

/** After an answer, a step such as unzipping it is not seen. */
const UNSEEN_STEP_MS = 10;

export interface Limits {
  /** For what may be meant to last, such as a child process or an open stream. */
  anyMs: number;
  /** For the answer to a request, which is sure to be acted on. */
  answerMs: number;
}

export interface Started extends Work {
  owner: object | undefined;
  startedAt: number;
  run: RunScope<RunEvent> | undefined;
}

type Counts = (work: Started) => boolean;

/** The requests, file operations and children that runs have started, and that have not ended. */
export class WorkInProgress {
  private readonly started = new Map<unknown, Started>();
  readonly stop: () => void;

  /** `ownerOfCode` gives `undefined` for code that is not followed. */
  constructor(
    ownerOfCode: () => object | undefined,
    private readonly limits: Limits,
  ) {
    this.stop = followWork({
      follows: () => ownerOfCode() !== undefined,
      start: (key, work) => {
        const run = work.unansweredBy && currentRun.get();
        this.started.set(key, { ...work, owner: ownerOfCode(), startedAt: realElapsed(), run });
      },
      going: this.started,
    });
  }

  going(counts: Counts): Started[] {
    for (const [key, work] of this.started) if (!work.isGoing()) this.started.delete(key);
    return [...this.started.values()].filter(counts);
  }

  /** Waits for this work, and for what it starts in turn. Resolves to whether there was any. */
  async waitFor(counts: Counts, limitMs = this.limits.anyMs): Promise<boolean> {
    const deadline = realElapsed() + limitMs;
    // Streams and node:http begin on the next tick.
    await nextTurn();
    let [hasWaited, hasSeenRequest] = [false, false];
    // At least once, since on a busy machine that turn may outlast the limit.
    do {
      const going = this.going(counts);
      if (going.length === 0 && !hasSeenRequest) break;
      hasWaited = true;
      hasSeenRequest = going.length > 0 && (hasSeenRequest || going.some((work) => work.isRequest));
      await sleep(going.length > 0 ? 1 : UNSEEN_STEP_MS);
    } while (realElapsed() < deadline);
    return hasWaited;
  }

  /** As `waitFor`, with longer for requests. A run whose request is never answered cannot be judged, and fails. */
  async outwait(counts: Counts): Promise<boolean> {
    const { anyMs, answerMs } = this.limits;
    if (!(await this.waitFor(counts))) return false;
    // A run that was cut off had no chance to await its requests.
    const asked = new Set(this.going((work) => counts(work) && work.run?.signal.aborted === false));
    const isUnanswered: Counts = (work) => asked.has(work) && work.unansweredBy?.() !== undefined;
    if (await this.waitFor(isUnanswered, answerMs - anyMs)) await this.waitFor(counts);
    for (const work of this.going(isUnanswered)) {
      const text = `a request to ${work.unansweredBy?.()} was left going, and had no answer after ${grouped(answerMs)} ms`;
      const details = ['What its answer would lead to cannot be checked. Await the request, or abort it.'];
      work.run?.emit({ kind: 'finding', finding: { kind: 'late-call', text, details, calls: [] } });
      work.isGoing = () => false;
    }
    return true;
  }
}
