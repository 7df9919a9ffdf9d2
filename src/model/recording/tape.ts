import { equalJson } from '../../json/equal-json';
import type { Json, JsonObject } from '../../json/json';
import { formatEvent, isEventStream, joinEvents, parseEvents } from '../protocols/event-stream';
import { parseJson } from '../protocols/loose';
import type { RawResponse } from '../raw-response';
import { DeltaWriter, rebuildRequests, type RequestDelta } from './request-delta';

/** No header is kept: credentials travel in too many of them, and an answer needs none. */
export interface StoredResponse {
  /** Left out for 200. */
  status?: number;
  json?: Json;
  /** The events of a stream. */
  events?: string[];
  text?: string;
}

export interface StoredExchange {
  api: string;
  request: RequestDelta;
  response: StoredResponse;
}

/** One run's requests, in the order made, each with its response once that has come. */
export type Tape = { api: string; request: RequestDelta; response?: RawResponse; failed?: boolean }[];

/**
 * What a replay needs. A failure that a retry made good is left out. Any other stays, since the agent may have gone
 * another way because of it.
 */
export function storeTape(tape: Tape): StoredExchange[] {
  const requests = rebuildRequests(tape.map(({ request }) => request));
  const writer = new DeltaWriter();
  return tape.flatMap(({ api, response, failed }, index) => {
    const request = requests[index] as JsonObject;
    if (!response || (failed && requests.slice(index + 1).some((later) => equalJson(later, request)))) return [];
    return [{ api, request: writer.next(request), response: storeResponse(response) }];
  });
}

function storeResponse({ status, body }: RawResponse): StoredResponse {
  const head = status === 200 ? {} : { status };
  if (isEventStream(body)) return { ...head, events: parseEvents(body).map(formatEvent) };
  const json = parseJson(body);
  return json === undefined ? { ...head, text: body } : { ...head, json };
}

export function restoreResponse({ status = 200, json, events, text }: StoredResponse): RawResponse {
  const body = events ? joinEvents(events) : (text ?? JSON.stringify(json));
  if (status < 300) return { status, body };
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
