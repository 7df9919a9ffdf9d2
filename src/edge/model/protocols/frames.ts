import type { Json } from '../../../util/json/json';
import { AWS_CONTENT_TYPE, awsFramesIn, isAwsStream, readAwsFrame, writeAwsFrame } from './aws-frames';
import { formatEvent, isEventStream, joinEvents, parseEvents, type StreamEvent } from './event-stream';
import { isJsonLines, JSON_LINES_CONTENT_TYPE, readJsonLines, writeJsonLines } from './json-lines';
import { textOf } from './loose';
import type { Bytes, Protocol } from './protocol';

// A stream is sent as server-sent events, as lines of JSON or in AWS's binary frames. All other code sees only events.

const isTextStream = (bytes: Bytes) => isEventStream(textOf(bytes.subarray(0, 1024)));

export function contentTypeOf(bytes: Bytes): string {
  if (isJsonLines(bytes)) return JSON_LINES_CONTENT_TYPE;
  return isAwsStream(bytes) ? AWS_CONTENT_TYPE : isTextStream(bytes) ? 'text/event-stream' : 'application/json';
}

/** `undefined` for a body that is no stream. */
export function eventsIn(bytes: Bytes): StreamEvent[] | undefined {
  if (isAwsStream(bytes)) return awsFramesIn(bytes).map(readAwsFrame);
  if (isJsonLines(bytes)) return readJsonLines(bytes);
  return isTextStream(bytes) ? parseEvents(textOf(bytes)) : undefined;
}

/** The bytes of each event that is whole. */
export function framesIn(bytes: Bytes): Bytes[] {
  if (isAwsStream(bytes)) return awsFramesIn(bytes);
  const separator = isJsonLines(bytes) ? /\n/g : isTextStream(bytes) ? /\r?\n\r?\n/g : undefined;
  if (!separator) return [];
  const ends = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1').matchAll(separator);
  let start = 0;
  return [...ends].map((end) => bytes.subarray(start, (start = end.index + end[0].length)));
}

export function writeEvents(
  events: readonly StreamEvent[],
  { awsFrames, jsonLines }: Pick<Protocol, 'awsFrames' | 'jsonLines'>,
): Bytes {
  if (jsonLines) return Buffer.from(writeJsonLines(events));
  return awsFrames ? Buffer.concat(events.map(writeAwsFrame)) : Buffer.from(joinEvents(events.map(formatEvent)));
}

/** Payloads that came in some other way, as a stream that a protocol can decode. */
export const asEventStream = (payloads: readonly Json[]): Bytes =>
  writeEvents(
    payloads.map((payload) => ({ data: JSON.stringify(payload) })),
    {},
  );
