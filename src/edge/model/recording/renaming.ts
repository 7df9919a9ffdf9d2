import type { GeneratedValues } from '../../../core/generated/generated-values';
import { isId, ValueMatcher } from '../../../core/generated/match-values';
import type { Repeats } from '../../../core/generated/repeats';
import { IdRows } from '../../../core/generated/id-rows';
import type { Json } from '../../../util/json/json';
import { appLoadedAt, realNow } from '../../../util/text/real-now';
import type { Secrets } from '../../../util/text/secrets';
import { DAY_MS, haveSameLead, readTime, utcOffsetMs, type Span } from '../../../util/text/times';
import { differingWords, isUuid, mayBeDrawn, partsOf, SHORTEST, wordsOf, type Pair } from '../../../util/text/words';
import { formatEvent, joinEvents, parseEvents } from '../protocols/event-stream';
import { joinSplitSecrets } from './split-secrets';
import type { StoredResponse, StoredRun } from './stored-run';

/** The allowance for a recording that does not say when its process began, or in which zone. */
const SLACK_MS = 15 * 3_600_000;
/** The allowance for a database whose clock is not quite ours. */
const DRIFT_MS = 1000;

/** What a replay needs to know of a run of real code that has just ended. */
export function renamingFactsOf({ values }: Repeats) {
  const startedAt = [...values.spans.values()].reduce((first, [from]) => Math.min(first, from), realNow());
  return {
    recordedAt: new Date(realNow()).toISOString(),
    startedAt: new Date(startedAt).toISOString(),
    loadedAt: new Date(appLoadedAt()).toISOString(),
    utcOffset: utcOffsetMs() / 60_000 || 0,
  };
}

/** A recorded answer with today's ids and times. */
export function renameResponse(response: StoredResponse, matcher: ValueMatcher | undefined): StoredResponse {
  if (!matcher?.partners.size) return response;
  // A stream may have cut an id in two.
  const events =
    response.events && joinSplitSecrets(parseEvents(joinEvents(response.events)), () => [...matcher.partners.keys()]);
  return matcher.rename({ ...response, events: events?.map(formatEvent) });
}

/**
 * Real code makes other ids and times in each run. A replay learns which of its own stand for the recorded ones, and
 * puts them in the model's answers, so that a later call reaches the record that an earlier one made.
 */
export class Renaming {
  readonly matcher = new ValueMatcher((pair) => this.mayPair(pair));
  private values: GeneratedValues | undefined;
  private seedRows: IdRows | undefined;
  private inOtherRuns: Set<string> | undefined;

  constructor(
    private readonly repeats: Pick<Repeats, 'test'>,
    private readonly run: Pick<StoredRun, 'recordedAt' | 'startedAt' | 'loadedAt' | 'utcOffset' | 'seedRows'>,
    private readonly secrets: Secrets,
    /** The other runs of the same recording. */
    private readonly otherRuns: readonly StoredRun[] = [],
  ) {}

  /** Finds out where the words came from by which a request differs from any of these. `fits` goes by that. */
  async study(requests: readonly [recorded: Json, sent: Json][]): Promise<void> {
    const pairs = requests.flatMap((request) => differingWords(...request));
    this.values = await this.repeats.test(pairs.map(([, word]) => word));
  }

  /** If the requests differ only in generated words, those are learnt. */
  fits(recorded: Json, sent: Json): boolean {
    if (!this.matcher.match(recorded, sent)) return false;
    const { partners } = this.matcher;
    // A model may use the generated part of an id by itself.
    for (const [old, word] of [...partners].filter(([id]) => isId(id))) {
      const [parts, others] = [partsOf(old), partsOf(word)];
      for (const [at, part] of parts.length === others.length ? parts.entries() : [])
        if (part !== others[at] && part.length >= SHORTEST && !partners.has(part)) partners.set(part, others[at] ?? '');
    }
    return true;
  }

  /** Renames by what has been learnt, and by what more could be, so that a miss shows only its cause. */
  applyTo(recorded: Json, sent: Json): Json {
    return this.matcher.rename(recorded, new Map(differingWords(recorded, sent).filter(this.matcher.allows)));
  }

  private mayPair([old, word]: Pair): boolean {
    const { values, otherRuns } = this;
    if (!values || /^0[0-]+$/.test(word)) return false;
    if (readTime(word)) return this.followsClock(old, word, values);
    if (values.isSeed(word)) return this.isSameRow(old, word, values);
    if (!values.mayStandFor(word, old, undefined)) return false;
    // With no repeat and no other run to go by, a new record's key may as well be a name.
    if (otherRuns.length === 0) return values.originOf(word) === 'generated' || isUuid(word);
    this.inOtherRuns ??= new Set(wordsOf(otherRuns.map(({ exchanges }) => exchanges.map(({ request }) => request))));
    return !this.inOtherRuns.has(old);
  }

  /** A seed is made once for all runs, and so cannot be repeated. It may hold `gen_random_uuid()`. */
  private isSameRow(old: string, word: string, values: GeneratedValues): boolean {
    if (!mayBeDrawn(word) || !mayBeDrawn(old) || values.isSeed(old)) return false;
    const { seedRows: stored } = this.run;
    const row = stored?.[old];
    this.seedRows ??= IdRows.ofSeed(values.evidence, (each) => this.secrets.redact(each));
    // An older recording does not say which row an id was of.
    return stored ? row !== undefined && this.seedRows.isLikest(word, row) : isUuid(word) && isUuid(old);
  }

  private followsClock(old: string, word: string, values: GeneratedValues): boolean {
    const { recordedAt = '', loadedAt, startedAt = loadedAt, utcOffset } = this.run;
    const [end, form] = [Date.parse(recordedAt), readTime(word)?.form];
    const [zoneThen, zoneNow] = [utcOffset === undefined ? utcOffsetMs() : utcOffset * 60_000, utcOffsetMs()];
    // No repeat can wait for the next day, so only the recording shows that a date follows the clock.
    if (form === 'date') {
      const dayOf = (ms: number): Span => [ms - (ms % DAY_MS), ms - (ms % DAY_MS)];
      const isDaysOn = (then: number, now: number) => haveSameLead(old, dayOf(then), word, dayOf(now));
      return values.isFromWorld(word) && (isDaysOn(end, realNow()) || isDaysOn(end + zoneThen, realNow() + zoneNow));
    }
    if (!values.mayVary(word) && !(values.isSeed(word) && values.looksGenerated(word))) return false;
    // A seed or a service may have read the clock at any time since its process began.
    const isOfRun = values.originOf(word) === 'generated' && !values.isSeed(word);
    const start = isOfRun ? startedAt : loadedAt;
    const [from, to] = start ? [Date.parse(start) - DRIFT_MS, end + DRIFT_MS] : [end - SLACK_MS, end + SLACK_MS];
    const span = isOfRun ? values.spans.get(word) : ([appLoadedAt(), realNow()] as const);
    const shifts = form === 'zoneless' ? [0, zoneThen - zoneNow] : [0];
    return shifts.some((shift) => haveSameLead(old, [from + shift, to + shift], word, span));
  }
}
