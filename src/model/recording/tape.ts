import { equalJson } from '../../json/equal-json';
import type { Json, JsonObject } from '../../json/json';
import { formatEvent, isEventStream, joinEvents, parseEvents } from '../protocols/event-stream';
import { parseJson } from '../protocols/loose';
import { causeOf, type RawResponse } from '../raw-response';
import { DeltaWriter, rebuildRequests, type RequestDelta } from './request-delta';

/** No header is kept: credentials travel in too many of them, and an answer needs none. */
interface StoredResponse {
  /** Left out for 200. */
  status?: number;
  json?: Json;
  /** The events of a stream. */
  events?: string[];
  text?: string;
  /** What broke the connection: during the body, or with no body, before any response. */
  broken?: string;
  /** The client gave the request up before its answer was complete. */
  aborted?: true;
}

export interface StoredExchange {
  api: string;
  request: RequestDelta;
  response: StoredResponse;
}

/** One run's requests, in the order made. One that a script answered has no `ending`. */
export type Tape = {
  api: string;
  request: RequestDelta;
  ending?: RawResponse | { broken: string } | { aborted: true };
  /** If it failed, how many requests had been made by then. */
  failedAfter?: number;
}[];

/**
 * What a replay needs. A failure that a retry made good is left out. Any other stays, since the agent may have gone
 * another way because of it.
 */
export function storeTape(tape: Tape, mask: (request: JsonObject) => JsonObject): StoredExchange[] {
  const requests = rebuildRequests(tape.map(({ request }) => request)).map(mask);
  const writer = new DeltaWriter();
  return tape.flatMap(({ api, ending, failedAfter = Infinity }, index) => {
    const request = requests[index] as JsonObject;
    if (!ending || requests.slice(failedAfter).some((later) => equalJson(later, request))) return [];
    return [{ api, request: writer.next(request), response: 'body' in ending ? storeResponse(ending) : ending }];
  });
}

function storeResponse({ status, body, cutBy }: RawResponse): StoredResponse {
  const head = { ...(status !== 200 && { status }), ...(cutBy !== undefined && { broken: causeOf(cutBy) }) };
  if (isEventStream(body)) return { ...head, events: parseEvents(body).map(formatEvent) };
  const json = parseJson(body);
  return json === undefined ? { ...head, text: body } : { ...head, json };
}

/** Throws, as `fetch` did, where no response came. */
export function restoreResponse({ status = 200, json, events, text, broken }: StoredResponse): RawResponse {
  const cutBy = broken === undefined ? undefined : new TypeError('fetch failed', { cause: new Error(broken) });
  if (cutBy && !events && text === undefined && json === undefined) throw cutBy;
  const body = events ? joinEvents(events) : (text ?? JSON.stringify(json));
  if (status < 300) return { status, body, cutBy };
  // There is nothing to wait for before a retry.
  return {
    status,
    body,
    headers: [
      ['content-type', 'application/json'],
      ['retry-after-ms', '1'],
    ],
  };
}
