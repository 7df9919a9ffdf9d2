import { diffValues } from '../../../core/diff/diff-values';
import { Shape } from '../../../core/diff/shape';
import { equalJson } from '../../../util/json/equal-json';
import { isList, ownField, type Json, type JsonObject } from '../../../util/json/json';
import { print } from '../../../util/json/print';
import { count, grouped } from '../../../util/text/count';
import { clearTimeout, setTimeout } from '../../../util/text/real-timers';
import type { Secrets } from '../../../util/text/secrets';
import type { LoggedCall } from '../../../core/calls/logged-call';
import type { StoredRead } from '../../../core/world/reads';
import { findEdit, type Edit } from '../edits/edit';
import { hunksBetween } from '../edits/hunks';
import { talkOf } from '../edits/setup';
import { describeHunks, describeTalk, formatStaleness, type Staleness } from '../edits/staleness';
import type { ModelRequest } from '../model-request';
import type { Protocol } from '../protocols/protocol';
import { readAnswer, refusal, type RawResponse } from '../raw-response';
import type { Served, Source } from '../source';
import { renumber, withoutStacks } from './langchain';
import { hasLabels, Marks } from './marks';
import { masksFor, type Unmasked } from './mask';
import { renameResponse, Renaming } from './renaming';
import { inRecordedOrder } from './result-order';
import { Varying, withMarks, type Filled } from './varying/varying';
import { VARIES } from '../edits/varying';
import { memoize } from '../../../util/memoize';
import { wordsAtStart } from '../../../core/generated/generated-values';
import { rebuildRequests } from './request-delta';
import { restoreResponse, type StoredExchange, type StoredRun } from './stored-run';
import { fromVersion1 } from './version-1';

/** How many of the unused recorded requests a request that differs is compared with. */
const MAX_COMPARED = 8;
/** For an agent to act on the start of a stream, before the recorded timeout comes. */
const READING_MS = 200;

export interface ReplayOptions {
  mask(request: JsonObject): JsonObject;
  secrets: Secrets;
  /** Aborts when the run is cut off. */
  signal: AbortSignal;
  timeoutMs?: number;
  /** If the recorded run timed out, this is called at the request that was then left unanswered. */
  timeOut?: () => Promise<void>;
  /** Set where the world runs real code. */
  repeats?: ConstructorParameters<typeof Renaming>[0];
  /** The calls that have ended so far. */
  calls?(): readonly LoggedCall[];
  /** The state that the run began with. */
  start?(): JsonObject;
  /** The run has just been recorded, and is played again to learn what varies by itself. */
  isLearning?: boolean;
  /** The recording's other runs. */
  otherRuns?: readonly StoredRun[];
  /** What to say if there is no recording of the run. */
  absence?: string;
  /** With this, a request that differs only in its set-up is answered, and this is told of each answered request. */
  onEdit?: (edit: Edit) => void;
}

type Recorded = Omit<StoredExchange, 'request'> & { request: JsonObject; index: number };

/** A recorded request with today's clock and ids, beside today's request. */
type Compared = Filled & { exchange: Recorded; now: JsonObject };
type Compare = (exchange: Recorded) => Compared;

/** Answers a run's requests from its own recording, and only those that are the same as the recorded ones. */
export class ReplaySource implements Source {
  readonly offline = true;
  private readonly marks: Marks;
  private readonly hasMarks: boolean;
  /** The labels of the credentials that the answers held, and that this run has no value for. */
  readonly absentSecrets: ReadonlySet<string>;
  readonly recordedReads: readonly StoredRead[];
  readonly run: StoredRun | undefined;
  /** The recorded exchanges that the run has not asked for, and the failures that it may ask for again. */
  readonly unused: Recorded[];
  private readonly absence: string;
  private readonly renaming: Renaming | undefined;
  readonly varying: Varying | undefined;
  private readonly timeOut: ReplayOptions['timeOut'];
  private readonly given: [Protocol, RawResponse][] = [];
  private lastSame: { recorded: JsonObject; sent: JsonObject } = { recorded: {}, sent: {} };
  private asked = 0;
  private miss: string | undefined;
  private awaitingAbort = 0;
  /** Where the first request that missed parts from the recorded one. */
  difference: Unmasked | undefined;
  stale: Staleness[] = [];

  constructor(
    run: StoredRun | undefined,
    private readonly options: ReplayOptions,
  ) {
    const { secrets, repeats, otherRuns, timeoutMs = 0, absence = 'The run has no recording.' } = options;
    const isRaised = run?.timedOutMs !== undefined && timeoutMs > run.timedOutMs;
    this.absence = isRaised
      ? `The recorded run timed out after ${grouped(run.timedOutMs ?? 0)} ms, and "timeoutMs" has since been raised.`
      : absence;
    this.run = isRaised ? undefined : run;
    this.timeOut = run?.timedOutMs === undefined ? undefined : options.timeOut;
    this.renaming =
      repeats && run?.recordedAt !== undefined ? new Renaming(repeats, run, secrets, otherRuns) : undefined;
    this.marks = new Marks(secrets);
    this.absentSecrets = this.marks.absent;
    const { exchanges = [], reads = [] } = this.run ?? {};
    this.recordedReads = reads;
    this.hasMarks = exchanges.some(({ request }) => hasLabels(request));
    const requests = rebuildRequests(exchanges.map(({ request }) => request));
    this.unused = exchanges.map((exchange, index) => ({ ...exchange, index, request: requests[index] as JsonObject }));
    this.varying =
      run?.clock &&
      new Varying({
        clock: run.clock,
        exchanges: [...this.unused],
        isSeed: (word) => wordsAtStart(options.start?.() ?? {}).has(word),
        isLearning: options.isLearning === true,
        handsOnTimes: this.renaming !== undefined,
      });
  }

  async serve(request: ModelRequest): Promise<Served> {
    const { protocol, signal } = request;
    const { renaming, varying, timeOut } = this;
    const body = this.options.mask(request.body);
    this.asked++;
    // In any order, since an agent may make several requests at once.
    const candidates = () => this.unused.filter(({ api }) => api === protocol.name);
    const same = candidates().find(({ request }) => this.isSame(request, body));
    const prepared = this.preparer(protocol, body);
    const comparer = (findsIds: boolean) =>
      memoize((exchange: Recorded): Compared => {
        const [old, now] = prepared(exchange);
        return {
          exchange,
          now,
          ...(varying?.fill(protocol, exchange.index, [old, now], findsIds) ?? { old, leaves: [] }),
        };
      });
    const compare = comparer(false);
    const match = same ? undefined : await this.matchOf(candidates, compare, this.options.isLearning && comparer(true));
    let kept = match;
    if (this.options.onEdit) {
      const known = same ?? match?.exchange;
      kept = this.butForEdits(request, (known ? [known] : candidates()).map(compare));
    }
    const found = kept?.exchange ?? same;
    if (!found) {
      this.miss ??= this.describeMiss(
        protocol,
        candidates()
          .slice(0, MAX_COMPARED)
          .map(this.options.isLearning ? comparer(true) : compare),
      );
      return { response: refusal('This request is not in the recording.') };
    }
    if (kept) varying?.keep(found.index, kept);
    if (this.hasMarks) this.marks.keep(found.request, inRecordedOrder(protocol, found.request, body));
    const { status = 200, broken, aborted } = found.response;
    // A failure is given again to each of the SDK's retries.
    const isUsedUp =
      (status < 300 && broken === undefined) ||
      this.unused.some((other) => other !== found && equalJson(other.request, found.request));
    if (isUsedUp) this.unused.splice(this.unused.indexOf(found), 1);
    if (!aborted || found.response.events) {
      const named = same ? found.response : renumber(found.response, found.request, body);
      const stored = this.marks.restore(renameResponse(renameResponse(named, varying?.matcher), renaming?.matcher));
      const response = restoreResponse(stored, protocol);
      this.given.push([protocol, response]);
      return { response, rest: aborted && this.untilStopped() };
    }
    if (!timeOut || this.unused.length > 0) return this.untilAborted(signal);
    await timeOut();
    return { response: refusal('The recorded run timed out here.') };
  }

  get hasMissed(): boolean {
    return this.miss !== undefined;
  }

  noteUnserved(reason: string): void {
    this.miss ??= reason;
  }

  error(): string | undefined {
    const unanswerable = 'The agent waited for an answer that the recording lacks, since it aborted that request then.';
    return this.miss ?? (this.awaitingAbort > 0 && !this.timeOut ? unanswerable : undefined);
  }

  /** Gives a recorded request and today's without what does not count. A mask may be newer than the recording. */
  private preparer(protocol: Protocol, body: JsonObject) {
    const { mask, secrets } = this.options;
    const comparable = (request: JsonObject) => secrets.redact(withoutStacks(protocol.steady?.(request) ?? request));
    const today = memoize((sent: JsonObject) => {
      secrets.learn(this.options.calls?.().map(({ record: { args, result } }) => [args, result]));
      return comparable(sent);
    });
    return memoize(({ request: recorded }: Recorded): [old: JsonObject, now: JsonObject] => {
      const sent = inRecordedOrder(protocol, recorded, body);
      // Today's calls and request first, since they may show a credential that the recorded one holds bare.
      const now = today(sent);
      const old = renumber(
        comparable(mask(this.hasMarks ? this.marks.fill(recorded, sent) : recorded)),
        recorded,
        sent,
      );
      return [this.run?.fromVersion === 1 ? (fromVersion1(old, now) as JsonObject) : old, now];
    });
  }

  /** The request that differs only in what varies. Another request may take one of the `candidates` meanwhile. */
  private async matchOf(candidates: () => Recorded[], compare: Compare, withNewIds: Compare | false | undefined) {
    const { renaming } = this;
    const find = (by: Compare, fits: (old: JsonObject, now: JsonObject) => boolean) => {
      const found = candidates().find((exchange) => fits(by(exchange).old, by(exchange).now));
      return found && by(found);
    };
    const equal = find(compare, equalJson);
    if (equal) return equal;
    await renaming?.study(
      candidates()
        .slice(0, MAX_COMPARED)
        .map(compare)
        .map(({ old, now }) => [old, now]),
    );
    const fits = (old: JsonObject, now: JsonObject) => renaming?.fits(old, now) ?? equalJson(old, now);
    return find(compare, fits) ?? (withNewIds ? find(withNewIds, fits) : undefined);
  }

  private butForEdits(request: ModelRequest, compared: readonly Compared[]): Compared | undefined {
    const candidates = compared.flatMap((each) => {
      const [recorded, now] = withMarks(each, each.now, VARIES);
      const talks = [talkOf(request.protocol, recorded), talkOf(request.protocol, now)] as const;
      if (!equalJson(...talks) && !this.renaming?.fits(...talks)) return [];
      return { each, recorded, old: this.renamed(recorded, now), now };
    });
    const found = findEdit(request, candidates);
    if (found) this.options.onEdit?.(found.edit);
    return found?.each;
  }

  private renamed(recorded: JsonObject, sent: JsonObject): JsonObject {
    return this.renaming ? (this.renaming.applyTo(recorded, sent) as JsonObject) : recorded;
  }

  /** Items that both sides share with the last pair found equal are not compared again. */
  private isSame(recorded: JsonObject, sent: JsonObject): boolean {
    const fields = Object.keys(recorded);
    const fieldIsSame = (field: string) => {
      const sides = [recorded, sent, this.lastSame.recorded, this.lastSame.sent].map((side) => ownField(side, field));
      const [one, other, oneBefore, otherBefore] = sides;
      if (!isList(one) || !isList(other) || !isList(oneBefore) || !isList(otherBefore)) return equalJson(one, other);
      const itemIsSame = (item: Json, at: number) =>
        (item === oneBefore[at] && other[at] === otherBefore[at]) || equalJson(item, other[at]);
      return one.length === other.length && one.every(itemIsSame);
    };
    if (fields.length !== Object.keys(sent).length || !fields.every(fieldIsSame)) return false;
    this.lastSame = { recorded, sent };
    return true;
  }

  private async untilAborted(signal: AbortSignal | undefined): Promise<Served> {
    this.awaitingAbort++;
    if (!signal) return { response: refusal('This request has no answer in the recording.') };
    if (!signal.aborted) await new Promise((resolve) => signal.addEventListener('abort', resolve));
    if (!this.options.signal.aborted) this.awaitingAbort--;
    throw signal.reason;
  }

  /** The rest of a stream that the agent stopped, or that the run's time limit did. */
  private untilStopped(): Served['rest'] {
    const { timeOut } = this;
    const timer = timeOut && this.unused.length === 0 ? setTimeout(() => void timeOut(), READING_MS) : undefined;
    this.awaitingAbort++;
    const cancel = () => {
      clearTimeout(timer);
      if (!this.options.signal.aborted) this.awaitingAbort--;
    };
    return new ReadableStream({ cancel });
  }

  private describeMiss(protocol: Protocol, compared: readonly Compared[]): string {
    if (!this.run) return this.absence;
    const { exchanges } = this.run;
    const { name: api } = protocol;
    if (exchanges.length > 0 && exchanges.every((exchange) => exchange.api !== api))
      return `Request ${this.asked} is to the API ${print(api)}, and the recording has no request to it.`;
    const [nearest] = compared
      .map(({ old, now }) => ({ recorded: this.renamed(old, now), body: now }))
      .map((sides) => ({ ...sides, differences: diffValues(sides.recorded, sides.body, [], new Shape()) }))
      .sort((one, other) => one.differences.length - other.differences.length);
    if (!nearest)
      return `The agent made request ${this.asked}, but the recording has ${count(exchanges.length, 'request')}.`;
    const { recorded, body, differences } = nearest;
    this.difference = differences[0] && masksFor(differences[0]);
    const calls = this.given.flatMap((given) => readAnswer(...given).calls);
    this.stale = [
      ...describeTalk(protocol, [recorded, body], calls),
      ...describeHunks(hunksBetween(protocol, recorded, body)),
    ];
    const heading = `Request ${this.asked} differs from the recorded one (- recorded, + now):`;
    return [heading, ...this.stale.flatMap(formatStaleness)].join('\n');
  }
}
