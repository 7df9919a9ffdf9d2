import { realNow } from '../../util/text/real-now';
import { sleep } from '../../util/text/real-timers';
import { readTime } from '../../util/text/times';
import type { LoggedCall } from '../world/attempt';
import type { Blueprint } from '../world/blueprint';
import type { Evidence } from '../world/evidence';
import { steadyParts } from './id-parts';
import { answerWords, Origins, writtenWords, type Repeated } from './origins';
import { Twin } from './twin';

const outputOf = ({ record }: LoggedCall) => [...new Set([...answerWords(record), ...writtenWords(record)])];
const isOpaque = (word: string) => readTime(word) === undefined;

/**
 * Finds out which words of a run were generated, by making its calls again in two fresh worlds. With one, a choice among a
 * few words would seem generated, and so would all that a tool answers otherwise when no SDK is calling it.
 * It runs the app's tools, so it is done only when a verdict turns on it.
 */
export class Repeats {
  private readonly repeated = new Map<string, Repeated>();
  private readonly steady = new Map<string, string[]>();
  private readonly answered = new Set<string>();
  private twins: [Twin, Twin] | undefined;
  private done = 0;
  /** After a call that could not be repeated, the twins no longer have the run's state. */
  private isLost = false;
  private isClosed = false;
  private work: Promise<void> = Promise.resolve();
  private last: { calls: number; writes: number; origins: Origins } | undefined;

  constructor(
    private readonly blueprint: Blueprint,
    private readonly evidence: () => Evidence,
    /** Whether the run is still using an address that a twin would have to take from it. */
    private readonly isAtAddress = () => false,
  ) {}

  /** As far as they are known now. */
  get origins(): Origins {
    const evidence = this.evidence();
    const calls = evidence.calls.length + evidence.calls.filter(({ observed }) => !observed?.isOpen).length;
    const writes = evidence.writes.length;
    if (this.last?.calls !== calls || this.last.writes !== writes)
      this.last = { calls, writes, origins: new Origins(evidence, this.repeated, this.steady) };
    return this.last.origins;
  }

  /** Repeats the calls so far, if any of these words needs it. */
  async test(words: Iterable<string>): Promise<Origins> {
    const { origins } = this;
    if ([...words].some((word) => origins.of(word) === 'untested'))
      await (this.work = this.work.then(() => this.catchUp()));
    return this.origins;
  }

  /** Resolves to the errors of what could not be closed. */
  async close(): Promise<unknown[]> {
    this.isClosed = true;
    return (await Promise.all((this.twins ?? []).map(async (twin) => (await twin.close()) ?? []))).flat();
  }

  private async catchUp(): Promise<void> {
    const { origins } = this;
    const calls = this.evidence().calls.filter(({ valid, withheld, observed }) => valid && !withheld && !observed);
    // The twins cannot make the calls that were only seen.
    this.isLost ||= this.evidence().calls.some(({ observed, record }) => observed && record.changes.length > 0);
    for (const call of calls.slice(this.done)) {
      this.done++;
      const words = outputOf(call).filter((word) => origins.of(word) === 'untested');
      const own = this.blueprint.tools.get(call.name)?.own;
      // Its code ran elsewhere, and made no write.
      const verdictOn = own?.mode === 'observed' ? undefined : await this.repeat(call, words);
      for (const word of words) this.repeated.set(word, verdictOn?.(word) ?? 'unrepeatable');
    }
  }

  private async repeat(call: LoggedCall, words: readonly string[]): Promise<((word: string) => Repeated) | undefined> {
    // What has reached a service, or an MCP server, would reach it again.
    const isOutside = call.leftProcess === true || this.blueprint.tools.get(call.name)?.own?.listing !== undefined;
    this.isLost ||= this.isClosed || this.isAtAddress() || (isOutside && call.record.changes.length > 0);
    if (this.isLost || isOutside) return undefined;

    const firstAnswered = [...new Set(answerWords(call.record))].filter((word) => !this.answered.has(word));
    for (const word of firstAnswered) this.answered.add(word);
    const [one, other] = (this.twins ??= [new Twin(this.blueprint), new Twin(this.blueprint)]);
    await untilClockMoves(call, words);
    const again = await one.repeat(call, firstAnswered);
    // A name may hold the time in milliseconds.
    await sleep(2);
    const onceMore = again && (await other.repeat(call, firstAnswered));
    if (!again || !onceMore) return void (this.isLost = true);

    const isNew = (word: string) => !one.words.has(word) && !other.words.has(word);
    const ownOf = (made: LoggedCall, partner: Twin) =>
      outputOf(made).filter((word) => isOpaque(word) && !partner.words.has(word));
    const [varying, varyingToo] = [ownOf(again, other), ownOf(onceMore, one)];
    const isExplained = words.filter((word) => isOpaque(word) && isNew(word)).length <= varying.length;
    for (const [at, word] of outputOf(call)
      .filter((each) => isOpaque(each) && isNew(each))
      .entries())
      if (!this.steady.has(word)) this.steady.set(word, steadyParts(word, [varying[at], varyingToo[at]]));
    return (word) => {
      if (!isNew(word)) return 'same';
      return (isOpaque(word) ? isExplained : followsClock(word, call, again)) ? 'differs' : 'unrepeatable';
    };
  }
}

/** A time in whole seconds differs only once a second has passed. */
async function untilClockMoves({ ranBetween }: LoggedCall, words: readonly string[]): Promise<void> {
  const steps = words.map(readTime).map((time) => (time && time.form !== 'date' ? time.stepMs : 0));
  const waitMs = (ranBetween?.[1] ?? 0) + (steps.includes(1000) ? 1000 : 1) + 1 - realNow();
  if (waitMs > 0) await sleep(waitMs);
}

/** Whether the repeat gave a time that is later by as much as the repeat was. */
function followsClock(word: string, first: LoggedCall, again: LoggedCall): boolean {
  const [[from, to] = [NaN, NaN], [fromAgain, toAgain] = [NaN, NaN]] = [first.ranBetween, again.ranBetween];
  return outputOf(again).some((other) => {
    const later = (readTime(other)?.ms ?? NaN) - (readTime(word)?.ms ?? NaN);
    return later > 0 && later > fromAgain - to - 1000 && later < toAgain - from + 1000;
  });
}
