import type { Json } from '../../../util/json/json';
import { parseJson } from '../../../util/json/parse-json';
import { AWS_CONTENT_TYPE, awsFramesIn, isAwsStream, readAwsFrame, writeAwsFrame } from './aws-frames';
import { formatEvent, isEventStream, joinEvents, parseEvents, type StreamEvent } from './event-stream';
import { recordIn, textOf } from './loose';
import type { Bytes, Protocol } from './protocol';

// A stream is sent as server-sent events, as lines of JSON or in AWS's binary frames. All other code sees only events.

const isTextStream = (bytes: Bytes) => isEventStream(textOf(bytes.subarray(0, 1024)));

const linesIn = (bytes: Bytes) => textOf(bytes).match(/\S[^\r\n]*/g) ?? [];

/** Ollama's stream. A plain answer of another API may be one line too, but only Ollama's lines say whether they are the last. */
function isJsonLines(bytes: Bytes): boolean {
  const end = bytes[0] === '{'.charCodeAt(0) ? bytes.indexOf('\n'.charCodeAt(0)) : -1;
  const line = textOf(bytes.subarray(0, end + 1));
  return line.includes('"done"') && typeof recordIn(parseJson(line)).done === 'boolean';
}

export function contentTypeOf(bytes: Bytes): string {
  if (isJsonLines(bytes)) return 'application/x-ndjson';
  return isAwsStream(bytes) ? AWS_CONTENT_TYPE : isTextStream(bytes) ? 'text/event-stream' : 'application/json';
}

/** `undefined` for a body that is no stream. */
export function eventsIn(bytes: Bytes): StreamEvent[] | undefined {
  if (isAwsStream(bytes)) return awsFramesIn(bytes).map(readAwsFrame);
  if (isJsonLines(bytes)) return linesIn(bytes).map((data) => ({ data }));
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

export function writeEvents(events: readonly StreamEvent[], framing?: Protocol['framing']): Bytes {
  if (framing === 'json lines') return Buffer.from(events.map(({ data }) => `${data}\n`).join(''));
  return framing === 'aws'
    ? Buffer.concat(events.map(writeAwsFrame))
    : Buffer.from(joinEvents(events.map(formatEvent)));
}

/** Payloads that came in some other way, as a stream that a protocol can decode. */
export const asEventStream = (payloads: readonly Json[]): Bytes =>
  writeEvents(payloads.map((payload) => ({ data: JSON.stringify(payload) })));
