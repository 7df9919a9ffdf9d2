import { realNow } from '../../util/text/real-now';
import { sleep } from '../../util/text/real-timers';
import { haveSameLead, readTime, type Span } from '../../util/text/times';
import { partsOf } from '../../util/text/words';
import type { LoggedCall } from '../calls/logged-call';
import type { Blueprint } from '../world/blueprint';
import type { Evidence } from '../world/evidence';
import { GeneratedValues, outputWords, type Repeated } from './generated-values';
import { RepeatWorld } from './repeat-world';

/** Describes an id that no repeat gave again. No repeat can wait for the next day, so today's date is not a steady part. */
export function generatedId(id: string, ofRepeats: readonly (readonly string[])[]): Repeated {
  const today = new Date(realNow()).toISOString().slice(0, 10).replaceAll('-', '');
  const isSteady = (part: string) =>
    part !== today &&
    ofRepeats.every((ids) => ids.some((other) => other.includes(part) && partsOf(other).includes(part)));
  return { origin: 'generated', steadyParts: partsOf(id).filter(isSteady) };
}

/** A time in whole seconds differs only once a second has passed, and a name may hold the time in milliseconds. */
export function untilClockMoves(words: readonly string[], [, givenAt]: Span = [0, 0]): Promise<unknown> {
  const stepMs = words.some((word) => readTime(word)?.stepMs === 1000) ? 1000 : 0;
  return sleep(Math.max(0, givenAt + stepMs - realNow()) + 2);
}

/**
 * Finds out which words of a run were generated, by making its calls again in two fresh worlds. With one world, a choice
 * among a few words would seem generated, and so would all that a tool answers otherwise when no SDK is calling it.
 * A repeat runs the app's tools, so it is made only when a verdict turns on it.
 */
export class Repeats {
  private readonly repeated = new Map<string, Repeated>();
  private readonly done = new Set<number>();
  private worlds: [RepeatWorld, RepeatWorld] | undefined;
  /** Set once the worlds are closed, or may no longer have the run's state. */
  private hasStopped = false;
  private work: Promise<void> = Promise.resolve();

  constructor(
    private readonly blueprint: Blueprint,
    private readonly evidence: () => Evidence,
    /** Whether the run is still using a store's address, which a fresh world would have to take from it. */
    private readonly isAtAddress = () => false,
  ) {}

  /** The run's values, as far as they are known now. */
  get values(): GeneratedValues {
    return new GeneratedValues(this.evidence(), this.repeated);
  }

  /** Repeats the calls so far, if any of these words is `untested`. */
  async test(words: readonly string[]): Promise<GeneratedValues> {
    const { values } = this;
    if (words.some((word) => values.originOf(word) === 'untested'))
      await (this.work = this.work.then(() => this.repeatNewCalls(values)));
    return values;
  }

  /** Resolves to the errors of what could not be closed. */
  async close(): Promise<unknown[]> {
    this.hasStopped = true;
    return (await Promise.all((this.worlds ?? []).map((world) => world.close()))).flat();
  }

  private async repeatNewCalls(values: GeneratedValues): Promise<void> {
    const calls = values.evidence.calls
      .filter(({ ranBetween, record }) => ranBetween ?? record.fault)
      .map((call) => withOwnWrites(call, this.blueprint));
    const untestedOf = ({ record }: LoggedCall) =>
      outputWords(record).filter((word) => values.originOf(word) === 'untested');
    for (const call of calls.filter(({ number }) => !this.done.has(number))) await this.repeat(call, untestedOf(call));
    for (const call of calls) this.compare(call, untestedOf(call));
  }

  private async repeat(call: LoggedCall, untested: readonly string[]): Promise<void> {
    this.done.add(call.number);
    const tool = this.blueprint.tools.get(call.name);
    // Only the app can call a tool that the world lacks or observes. A service or an MCP server would be reached again.
    const isOutside = !tool || tool.own?.mode === 'observed' || Boolean(tool.own?.listing) || call.leftProcess === true;
    this.hasStopped ||= isOutside ? call.record.changes.length > 0 : this.isAtAddress();
    if (this.hasStopped || isOutside) return;

    for (const world of (this.worlds ??= [new RepeatWorld(this.blueprint), new RepeatWorld(this.blueprint)])) {
      await untilClockMoves(untested, call.ranBetween);
      this.hasStopped ||= !(await world.repeat(call));
    }
  }

  private compare({ number, record, ranBetween }: LoggedCall, untested: readonly string[]): void {
    const worlds = this.worlds?.every(({ calls }) => calls.has(number)) ? this.worlds : [];
    // Calls that overlapped are blamed for each other's writes, and their repeats are not.
    const blamed = [...new Set([number, ...record.changes.flatMap(({ calls }) => calls)])];
    const repeats = worlds.map(({ calls }) => blamed.flatMap((each) => calls.get(each) ?? []));
    const varying = repeats.map((calls, at) =>
      calls
        .flatMap((call) => outputWords(call.record))
        .filter((word) => !readTime(word) && !worlds[1 - at]?.words.has(word)),
    );
    const isFixed = (word: string) => worlds.some(({ words }) => words.has(word));
    // An id counts as generated only if the repeats have as many ids of their own.
    const areIdsNew = untested.filter((word) => !readTime(word) && !isFixed(word)).length <= (varying[0]?.length ?? 0);
    const followsClock = (time: string) =>
      repeats[0]?.some((again) =>
        outputWords(again.record).some((other) => haveSameLead(time, ranBetween, other, again.ranBetween)),
      );
    for (const word of untested) {
      if (isFixed(word)) this.repeated.set(word, { origin: 'fixed' });
      else if (readTime(word)) this.repeated.set(word, { origin: followsClock(word) ? 'generated' : 'unknown' });
      else this.repeated.set(word, areIdsNew ? generatedId(word, varying) : { origin: 'unknown' });
    }
  }
}

/** A sub-agent's call may be blamed for the writes of the calls that it makes, which are repeated by themselves. */
function withOwnWrites(call: LoggedCall, { tools }: Blueprint): LoggedCall {
  const own = tools.get(call.name)?.own;
  if (own?.mode !== 'observed' || own.isRemote) return call;
  const changes = call.record.changes.filter(({ calls }) => calls.length === 1);
  return { ...call, record: { ...call.record, changes } };
}
