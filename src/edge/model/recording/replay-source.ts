import { diffValues } from '../../../core/diff/diff-values';
import { Shape } from '../../../core/diff/shape';
import type { StoredRead } from '../../../core/world/reads';
import { equalJson } from '../../../util/json/equal-json';
import type { JsonObject } from '../../../util/json/json';
import { print } from '../../../util/json/print';
import { count, grouped } from '../../../util/text/count';
import { clearTimeout, setTimeout } from '../../../util/text/real-timers';
import { hunksBetween } from '../edits/hunks';
import { describeHunks, describeTalk, formatStaleness, type Staleness } from '../edits/staleness';
import type { ModelRequest } from '../model-request';
import type { Protocol } from '../protocols/protocol';
import { readAnswer, refusal, type RawResponse } from '../raw-response';
import type { Served, Source } from '../source';
import { masksFor, type Unmasked } from './mask';
import { rebuildRequests } from './request-delta';
import { RequestMatcher, type MatchOptions, type Recorded, type Sides } from './request-matcher';
import { restoreResponse, type StoredRun } from './stored-run';

/** For an agent to act on the start of a stream, before the recorded timeout comes. */
const READING_MS = 200;

export interface ReplayOptions extends MatchOptions {
  /** Aborts when the run is cut off. */
  signal: AbortSignal;
  timeoutMs?: number;
  /** If the recorded run timed out, this is called at the request that was then left unanswered. */
  timeOut?: () => Promise<void>;
  /** What to say if there is no recording of the run. */
  absence?: string;
}

/** Answers a run's requests from its own recording, and only those that are the same as the recorded ones. */
export class ReplaySource implements Source {
  readonly offline = true;
  /** The labels of the credentials that the answers held, and that this run has no value for. */
  readonly absentSecrets: ReadonlySet<string>;
  readonly recordedReads: readonly StoredRead[];
  readonly run: StoredRun | undefined;
  /** The recorded exchanges that the run has not asked for, and the failures that it may ask for again. */
  readonly unused: Recorded[];
  private readonly absence: string;
  readonly matcher: RequestMatcher;
  private readonly timeOut: ReplayOptions['timeOut'];
  private readonly given: [Protocol, RawResponse][] = [];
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
    const { timeoutMs = 0, absence = 'The run has no recording.' } = options;
    const isRaised = run?.timedOutMs !== undefined && timeoutMs > run.timedOutMs;
    this.absence = isRaised
      ? `The recorded run timed out after ${grouped(run.timedOutMs ?? 0)} ms, and "timeoutMs" has since been raised.`
      : absence;
    this.run = isRaised ? undefined : run;
    this.timeOut = run?.timedOutMs === undefined ? undefined : options.timeOut;
    const { exchanges = [], reads = [] } = this.run ?? {};
    this.recordedReads = reads;
    const requests = rebuildRequests(exchanges.map(({ request }) => request));
    this.unused = exchanges.map((exchange, index) => ({ ...exchange, index, request: requests[index] as JsonObject }));
    this.matcher = new RequestMatcher(run, [...this.unused], options);
    this.absentSecrets = this.matcher.marks.absent;
  }

  async serve(request: ModelRequest): Promise<Served> {
    const { protocol, signal } = request;
    const { matcher, timeOut } = this;
    const asked = ++this.asked;
    // In any order, since an agent may make several requests at once.
    const comparison = matcher.compare(request, () => this.unused.filter(({ api }) => api === protocol.name));
    if (comparison.needsStudy()) await comparison.study();
    // Nothing is awaited between finding an answer and using it up, so no other request can take the same one.
    const found = comparison.take();
    if (!found) {
      this.miss ??= this.describeMiss(protocol, asked, comparison.nearest());
      return { response: refusal('This request is not in the recording.') };
    }
    const { status = 200, broken, aborted } = found.response;
    // A failure is given again to each of the SDK's retries.
    const isUsedUp =
      (status < 300 && broken === undefined) ||
      this.unused.some((other) => other !== found && equalJson(other.request, found.request));
    if (isUsedUp) this.unused.splice(this.unused.indexOf(found), 1);
    if (!aborted || found.response.events) {
      const response = restoreResponse(comparison.answerOf(found), protocol);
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

  private describeMiss(protocol: Protocol, asked: number, compared: readonly Sides[]): string {
    if (!this.run) return this.absence;
    const { exchanges } = this.run;
    const { name: api } = protocol;
    if (exchanges.length > 0 && exchanges.every((exchange) => exchange.api !== api))
      return `Request ${asked} is to the API ${print(api)}, and the recording has no request to it.`;
    const [nearest] = compared
      .map(([recorded, body]) => ({ recorded, body, differences: diffValues(recorded, body, [], new Shape()) }))
      .sort((one, other) => one.differences.length - other.differences.length);
    if (!nearest)
      return `The agent made request ${asked}, but the recording has ${count(exchanges.length, 'request')}.`;
    const { recorded, body, differences } = nearest;
    this.difference = differences[0] && masksFor(differences[0]);
    const calls = this.given.flatMap((given) => readAnswer(...given).calls);
    this.stale = [
      ...describeTalk(protocol, [recorded, body], calls),
      ...describeHunks(hunksBetween(protocol, recorded, body)),
    ];
    const heading = `Request ${asked} differs from the recorded one (- recorded, + now):`;
    return [heading, ...this.stale.flatMap(formatStaleness)].join('\n');
  }
}
