import { performance } from 'node:perf_hooks';
import { isList, isRecord, ownField, type Json } from '../../../util/json/json';
import { realNow } from '../../../util/text/real-now';
import { DAY_MS, readTime, utcOffsetMs, type Time } from '../../../util/text/times';
import { isRunFolder, isUuid, pairWords, replaceWords, splitWords, wordsOf, type Pair } from '../../../util/text/words';
import { pairParts } from '../../../core/generated/id-parts';
import type { Origins } from '../../../core/generated/origins';
import type { Repeats } from '../../../core/generated/repeats';
import { formatEvent, joinEvents, parseEvents } from '../protocols/event-stream';
import { joinSplitSecrets } from './split-secrets';
import type { StoredExchange, StoredRun } from './tape';

/** For a recording that does not say when its process began, or in which zone. */
const SLACK_MS = 15 * 3_600_000;
/** For rounding, and for a database whose clock is not quite ours. */
const DRIFT_MS = 2000;

type Known = ReadonlyMap<string, string[]>;

/**
 * Real code makes other ids and times in each run. A replay learns which of its own stand for the recorded ones, and
 * puts them in the model's answers, so that a later call reaches the record that an earlier one made.
 */
export class Renaming {
  private elsewhere: Set<string> | undefined;
  /** By the recorded word. One recorded time may stand for several. */
  private readonly known = new Map<string, string[]>();

  constructor(
    private readonly world: Pick<Repeats, 'origins' | 'test'>,
    private readonly run: Pick<StoredRun, 'recordedAt' | 'loadedAt' | 'utcOffset' | 'seedIds'>,
    /** Of the same recording. */
    private readonly otherRuns: readonly StoredRun[] = [],
  ) {}

  /** Finds out where the words came from by which a request differs from any of these. `fits` goes by that. */
  async study(requests: readonly [recorded: Json, sent: Json][]): Promise<void> {
    const pairs: Pair[] = [];
    for (const [recorded, sent] of requests) pairUp(recorded, sent, pairs);
    await this.world.test(pairs.map(([, word]) => word));
  }

  /** If they differ only in generated words, those are learnt. */
  fits(recorded: Json, sent: Json): boolean {
    const pairs: Pair[] = [];
    if (!pairUp(recorded, sent, pairs)) return false;
    const known = new Map(this.known);
    const taken = new Set([...known.values()].flat());
    for (const [old, word] of pairs) {
      const others = known.get(old) ?? [];
      if (others.includes(word)) continue;
      if (!this.mayStandFor([old, word], known, taken)) return false;
      known.set(old, [...others, word]);
      taken.add(word);
      const parts = readTime(word) || isRunFolder(word) ? [] : pairParts(old, word);
      for (const [part, partner] of parts) if (!known.has(part)) known.set(part, [partner]);
    }
    for (const entry of known) this.known.set(...entry);
    return true;
  }

  /** With what has been learnt, and with what more could be, so that a miss shows only its cause. */
  applyTo(recorded: Json, sent: Json): Json {
    const pairs: Pair[] = [];
    pairUp(recorded, sent, pairs);
    const taken = new Set([...this.known.values()].flat());
    return this.renamed(recorded, new Map(pairs.filter((pair) => this.mayStandFor(pair, this.known, taken))));
  }

  applyToResponse(response: StoredExchange['response']): StoredExchange['response'] {
    if (this.known.size === 0) return response;
    // A stream may have cut an id in two.
    const events =
      response.events && joinSplitSecrets(parseEvents(joinEvents(response.events)), () => [...this.known.keys()]);
    return this.renamed({ ...response, events: events?.map(formatEvent) });
  }

  private renamed<T>(value: T, likely?: ReadonlyMap<string, string>): T {
    const rename = (old: string) => this.known.get(old)?.at(-1) ?? likely?.get(old) ?? old;
    return JSON.parse(JSON.stringify(value), (_, part: unknown) => {
      if (typeof part === 'number') return Number(rename(`${part}`));
      return typeof part === 'string' ? replaceWords(part, rename) : part;
    }) as T;
  }

  private mayStandFor([old, word]: Pair, known: Known, taken: ReadonlySet<string>): boolean {
    if (isRunFolder(old) || isRunFolder(word)) return isRunFolder(old) && isRunFolder(word);
    const { origins } = this.world;
    const [then, now] = [readTime(old), readTime(word)];
    // No repeat can wait for the next day, so only the recording shows that a date follows the clock.
    if (then?.form === 'date' && now?.form === 'date') return origins.isWorlds(word) && this.isDaysOn(then, now);
    if (!variesFromRunToRun(origins, word)) return false;
    if (now?.form === 'digits' && old.length !== word.length) return false;
    if (then || now) return then?.form === now?.form && this.isAsFarOn(then as Time, now as Time);
    // One that the state starts with is fixed, so a tool that gives another in its place has changed.
    if (known.has(old) || taken.has(word) || origins.isSeed(old) || !origins.isKeptBy(word, old)) return false;
    return this.mayHaveBeenGenerated(old, word);
  }

  private mayHaveBeenGenerated(old: string, word: string): boolean {
    const { origins } = this.world;
    const origin = origins.of(word);
    if (origin === 'seed') return this.run.seedIds !== origins.seedIds;
    // With no repeat and no other run to go by, a new record's key may as well be a name.
    if (this.otherRuns.length === 0) return origin !== 'unknown' || isUuid(word);
    this.elsewhere ??= new Set(wordsOf(this.otherRuns.map(({ exchanges }) => exchanges.map(({ request }) => request))));
    return !this.elsewhere.has(old);
  }

  /** Each was read off the clock at some time between the start of its process and the end of its run. */
  private isAsFarOn(then: Time, now: Time): boolean {
    const { recordedAt = '', loadedAt, utcOffset = 0 } = this.run;
    const elapsed = realNow() - Date.parse(recordedAt);
    const [least, most] =
      loadedAt === undefined
        ? [elapsed - SLACK_MS, elapsed + SLACK_MS]
        : [performance.timeOrigin - Date.parse(recordedAt) - DRIFT_MS, realNow() - Date.parse(loadedAt) + DRIFT_MS];
    const zones = now.form === 'zoneless' ? [0, utcOffsetMs() - utcOffset * 60_000] : [0];
    return zones.some((zone) => now.ms - then.ms - zone >= least && now.ms - then.ms - zone <= most);
  }

  private isDaysOn(then: Time, now: Time): boolean {
    const { recordedAt = '', utcOffset } = this.run;
    const dayOf = (time: number) => Math.floor(time / DAY_MS) * DAY_MS;
    const local = [utcOffset === undefined ? utcOffsetMs() : utcOffset * 60_000, utcOffsetMs()] as const;
    return [[0, 0] as const, local].some(
      ([before, here]) => now.ms - then.ms === dayOf(realNow() + here) - dayOf(Date.parse(recordedAt) + before),
    );
  }
}

/** A seed is made once for all runs, and so cannot be repeated. It may hold `now()` and `gen_random_uuid()`. */
const variesFromRunToRun = (origins: Origins, word: string) =>
  origins.mayVary(word) || (origins.of(word) === 'seed' && origins.couldBeNew(word));

/** Whether two values are the same but for the `pairs`, to which it adds all that it finds either way. */
function pairUp(one: Json | undefined, other: Json | undefined, pairs: Pair[]): boolean {
  if (one === other) return true;
  if (typeof one === typeof other && (typeof one === 'string' || typeof one === 'number')) {
    const texts = [`${one}`, `${other as string | number}`] as const;
    const found = pairWords(...texts);
    for (const pair of found ?? leadingPairs(...texts)) pairs.push(pair);
    return found !== undefined;
  }
  if (isList(one) && isList(other))
    return one.filter((item, at) => !pairUp(item, other[at], pairs)).length === 0 && one.length === other.length;
  if (!isRecord(one) || !isRecord(other)) return false;
  const keys = new Set([...Object.keys(one), ...Object.keys(other)]);
  return [...keys].filter((key) => !pairUp(ownField(one, key), ownField(other, key), pairs)).length === 0;
}

/** The words that differ, up to the place where the texts part. */
function leadingPairs(one: string, other: string): Pair[] {
  const [parts, others] = [splitWords(one), splitWords(other)];
  const end = parts.findIndex((part, at) => at >= others.length || (at % 2 === 0 && part !== others[at]));
  return parts
    .slice(0, end === -1 ? undefined : end)
    .flatMap((part, at): Pair[] => (part === others[at] ? [] : [[part, others[at] ?? '']]));
}
