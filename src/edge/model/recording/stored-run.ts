import type { StoredRow } from '../../../core/generated/id-rows';
import { equalJson } from '../../../util/json/equal-json';
import type { Json, JsonObject } from '../../../util/json/json';
import { parseJson } from '../../../util/json/parse-json';
import type { Secrets } from '../../../util/text/secrets';
import type { StoredRead } from '../../../core/world/reads';
import { formatEvent, joinEvents, parseEvents } from '../protocols/event-stream';
import { PROTOCOLS } from '../protocols';
import { eventsIn, writeEvents } from '../protocols/frames';
import { textOf } from '../protocols/loose';
import type { Protocol } from '../protocols/protocol';
import { causeOf, type RawResponse } from '../raw-response';
import { DeltaWriter, rebuildRequests, type RequestDelta } from './request-delta';
import { joinSplitSecrets } from './split-secrets';
import type { Clock } from './varying/clock';
import type { Place } from './varying/explain';

/** No header is kept: credentials travel in too many of them, and an answer needs none. */
export interface StoredResponse {
  /** Left out for 200. */
  status?: number;
  json?: Json;
  /** The events of a stream. */
  events?: string[];
  text?: string;
  /** What broke the connection: during the body, or with no body, before any response. */
  broken?: string;
  /** The client gave the request up before its answer was complete. Any events are those that had come by then. */
  aborted?: true;
}

export interface StoredExchange {
  api: string;
  request: RequestDelta;
  response: StoredResponse;
  /** The same messages were sent a moment earlier, and had no answer yet. */
  raced?: true;
  /** The places that vary by themselves. A later request that repeats a text has the same places in it. */
  varies?: Place[];
}

/** What a replay of one run needs. */
export interface StoredRun {
  exchanges: StoredExchange[];
  /** When and in which zone the run ended. */
  clock?: Clock;
  /** The `timeoutMs` that ended the run. A replay takes no time, and so would not find that out. */
  timedOutMs?: number;
  /** For a failed run, a digest of its calls and reply. Timing is not kept, so a replay may do something else. */
  failedAs?: string;
  /** Kept where an answer held a credential, since a replay that lacks it may go another way. */
  outcome?: 'passed' | 'failed';
  /** Kept where the world ran real code, whose times follow the clock. */
  recordedAt?: string;
  /** With `recordedAt`: when the run's code first gave a value. */
  startedAt?: string;
  /** With `recordedAt`: when the process began, before which no state was made, and the minutes by which its zone was ahead. */
  loadedAt?: string;
  utcOffset?: number;
  /** With `recordedAt`: the rows of the seed's UUIDs that the requests hold. */
  seedRows?: Record<string, StoredRow>;
  /** The rows to which the run wrote the other ids that the requests hold. */
  writtenRows?: Record<string, StoredRow>;
  /** The reads that service stores forwarded to the real hosts. */
  reads?: StoredRead[];
  /** Other runs have been recorded anew since, so if this one no longer fits, that says nothing of them. */
  outdated?: true;
  /** The agent asked no model, so any answers are a judge's or a simulated user's. */
  noAgentAnswers?: true;
  /** The run was first stored in a file of this version, whose requests need a migration. */
  fromVersion?: 1;
}

export type Ending = (RawResponse & { aborted?: true }) | { broken: string } | { aborted: true };

/** A request that a run has made. If a script answered it, it has no `ending`. */
export interface SentRequest {
  api: string;
  request: RequestDelta;
  ending?: Ending;
  /** How many calls the world had received by then. */
  callsBefore: number;
  /** How many requests had been made when this one ended. */
  endedAfter?: number;
  hasFailed?: boolean;
}

/**
 * What a replay needs. A failure that was simply retried is left out. Any other stays, since the agent may have gone
 * another way because of it: to a fallback, or through its calls again.
 */
export function storeExchanges(
  sent: readonly SentRequest[],
  mask: (request: JsonObject) => JsonObject,
  secrets: Secrets,
): StoredExchange[] {
  const requests = rebuildRequests(sent.map(({ request }) => request)).map(mask);
  const messagesAt = (index: number) =>
    JSON.stringify(PROTOCOLS.find(({ name }) => name === sent[index]?.api)?.messagesIn(requests[index] ?? {}));
  const writer = new DeltaWriter();
  const stored = sent.flatMap(({ api, ending, callsBefore, endedAfter = Infinity, hasFailed }, index) => {
    const request = requests[index] as JsonObject;
    const retries = hasFailed
      ? sent.slice(endedAfter).filter((_, at) => equalJson(requests[endedAfter + at], request))
      : [];
    const last = retries.find((retry) => !retry.hasFailed) ?? retries.at(-1);
    if (!ending || last?.callsBefore === callsBefore) return [];
    const raced = sent.some(
      ({ endedAfter = 0 }, at) => at < index && endedAfter > index && messagesAt(at) === messagesAt(index),
    );
    const response = 'body' in ending ? storeResponse(ending, secrets) : ending;
    return [{ api, request: writer.next(request), response, ...(raced && { raced }) }];
  });
  // All at once, since a later exchange may show that an earlier one holds a credential.
  return secrets.redact(stored, true);
}

function storeResponse(response: RawResponse & { aborted?: true }, secrets: Secrets): StoredResponse {
  const { status, body: bytes, cutBy, aborted } = response;
  const head = { ...(status !== 200 && { status }), ...(cutBy !== undefined && { broken: causeOf(cutBy) }) };
  const events = eventsIn(bytes);
  const joined = events && joinSplitSecrets(events, (text) => secrets.spansIn(text));
  if (joined) return { ...head, events: joined.map(formatEvent), ...(aborted && { aborted }) };
  const body = textOf(bytes);
  const json = parseJson(body);
  return json === undefined ? { ...head, text: body } : { ...head, json };
}

/** Throws, as `fetch` did, where no response came. */
export function restoreResponse(stored: StoredResponse, { framing }: Protocol): RawResponse {
  const { status = 200, json, events, text, broken } = stored;
  const cutBy = broken === undefined ? undefined : new TypeError('fetch failed', { cause: new Error(broken) });
  if (cutBy && !events && text === undefined && json === undefined) throw cutBy;
  const body = events
    ? writeEvents(parseEvents(joinEvents(events)), framing)
    : Buffer.from(text ?? JSON.stringify(json));
  if (status < 300) return { status, body, cutBy };
  // There is nothing to wait for before a retry.
  return { status, body, headers: Object.entries({ 'content-type': 'application/json', 'retry-after-ms': '1' }) };
}
