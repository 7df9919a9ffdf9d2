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
import { maskFor } from './mask';
import { Renaming } from './renaming';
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
  /** The recording's other runs. */
  otherRuns?: readonly StoredRun[];
  /** What to say if there is no recording of the run. */
  absence?: string;
  /** With this, a request that differs only in its set-up is answered, and this is told of each answered request. */
  onEdit?: (edit: Edit) => void;
}

type Recorded = Omit<StoredExchange, 'request'> & { request: JsonObject };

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
  private readonly timeOut: ReplayOptions['timeOut'];
  private readonly given: [Protocol, RawResponse][] = [];
  private lastSame: { recorded: JsonObject; sent: JsonObject } = { recorded: {}, sent: {} };
  private asked = 0;
  private miss: string | undefined;
  private awaitingAbort = 0;
  /** Where the first request that missed parts from the recorded one, and a mask that would cover it. */
  difference: { text: string; mask: string } | undefined;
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
    this.renaming = repeats && run?.recordedAt !== undefined ? new Renaming(repeats, run, otherRuns) : undefined;
    this.marks = new Marks(secrets);
    this.absentSecrets = this.marks.absent;
    const { exchanges = [], reads = [] } = this.run ?? {};
    this.recordedReads = reads;
    this.hasMarks = exchanges.some(({ request }) => hasLabels(request));
    const requests = rebuildRequests(exchanges.map(({ request }) => request));
    this.unused = exchanges.map((exchange, index) => ({ ...exchange, request: requests[index] as JsonObject }));
  }

  async serve(request: ModelRequest): Promise<Served> {
    const { protocol, body: unmasked, signal } = request;
    const { mask, secrets } = this.options;
    const { renaming, timeOut } = this;
    const body = mask(unmasked);
    this.asked++;
    const find = (fits: (recorded: JsonObject) => boolean) =>
      this.unused.find(({ api, request }) => api === protocol.name && fits(request));
    const comparable = (request: JsonObject) => secrets.redact(withoutStacks(protocol.steady?.(request) ?? request));
    let redacted: JsonObject | undefined;
    const loosely = (recorded: JsonObject): [JsonObject, JsonObject] => {
      // Today's calls and request first, since they may show a credential that the recorded one holds bare.
      if (!redacted) secrets.learn(this.options.calls?.().map(({ record: { args, result } }) => [args, result]));
      redacted ??= comparable(body);
      const filled = mask(this.hasMarks ? this.marks.fill(recorded, body) : recorded);
      const old = renumber(comparable(filled), recorded, body);
      return [this.run?.fromVersion === 1 ? (fromVersion1(old, redacted) as JsonObject) : old, redacted];
    };
    // In any order, since an agent may make several requests at once. A mask may be newer than the recording.
    const same = find((recorded) => this.isSame(recorded, body));
    let found = same ?? find((recorded) => equalJson(...loosely(recorded)));
    if (!found && renaming) {
      await renaming.study(this.unused.slice(0, MAX_COMPARED).map(({ request }) => loosely(request)));
      found = find((recorded) => renaming.fits(...loosely(recorded)));
    }
    if (this.options.onEdit) found = this.butForEdits(request, loosely, found ? [found] : this.unused);
    if (!found) {
      this.miss ??= this.describeMiss(protocol, comparable(body), (recorded) => loosely(recorded)[0]);
      return { response: refusal('This request is not in the recording.') };
    }
    if (this.hasMarks) this.marks.keep(found.request, body);
    const { status = 200, broken, aborted } = found.response;
    // A failure is given again to each of the SDK's retries.
    const isUsedUp =
      (status < 300 && broken === undefined) ||
      this.unused.some((other) => other !== found && equalJson(other.request, found.request));
    if (isUsedUp) this.unused.splice(this.unused.indexOf(found), 1);
    if (!aborted || found.response.events) {
      const named = same ? found.response : renumber(found.response, found.request, body);
      const stored = this.marks.restore(renaming?.applyToResponse(named) ?? named);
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

  private butForEdits(
    request: ModelRequest,
    loosely: (recorded: JsonObject) => [JsonObject, JsonObject],
    among: Recorded[],
  ) {
    const { protocol } = request;
    const candidates = among
      .filter(({ api }) => api === protocol.name)
      .flatMap((exchange) => {
        const [recorded, now] = loosely(exchange.request);
        const talks = [talkOf(protocol, recorded), talkOf(protocol, now)] as const;
        if (!equalJson(...talks) && !this.renaming?.fits(...talks)) return [];
        return { exchange, recorded, old: this.renamed(recorded, now), now };
      });
    const found = findEdit(request, candidates);
    if (found) this.options.onEdit?.(found.edit);
    return found?.exchange;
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

  private describeMiss(protocol: Protocol, body: JsonObject, comparable: (recorded: JsonObject) => JsonObject): string {
    if (!this.run) return this.absence;
    const { exchanges } = this.run;
    const { name: api } = protocol;
    if (exchanges.length > 0 && exchanges.every((exchange) => exchange.api !== api))
      return `Request ${this.asked} is to the API ${print(api)}, and the recording has no request to it.`;
    const [nearest] = this.unused
      .filter((recorded) => recorded.api === api)
      .slice(0, MAX_COMPARED)
      .map(({ request }) => this.renamed(comparable(request), body))
      .map((recorded) => ({ recorded, differences: diffValues(recorded, body, [], new Shape()) }))
      .sort((one, other) => one.differences.length - other.differences.length);
    if (!nearest)
      return `The agent made request ${this.asked}, but the recording has ${count(exchanges.length, 'request')}.`;
    const { recorded, differences } = nearest;
    this.difference = differences[0] && maskFor(differences[0]);
    const calls = this.given.flatMap((given) => readAnswer(...given).calls);
    this.stale = [
      ...describeTalk(protocol, [recorded, body], calls),
      ...describeHunks(hunksBetween(protocol, recorded, body)),
    ];
    const heading = `Request ${this.asked} differs from the recorded one (- recorded, + now):`;
    return [heading, ...this.stale.flatMap(formatStaleness)].join('\n');
  }
}
