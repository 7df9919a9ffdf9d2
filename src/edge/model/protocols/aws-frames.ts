import { crc32 } from 'node:zlib';
import type { StreamEvent } from './event-stream';
import { parseJson } from '../../../util/json/parse-json';
import { recordIn, stringIn, textOf } from './loose';
import type { Bytes } from './protocol';

// AWS's binary event stream: https://smithy.io/2.0/aws/amazon-eventstream.html. AWS's own codec would bring the core of
// the AWS SDK into every project. Each frame has two lengths and a checksum, its headers, its payload and a checksum.
const PRELUDE = 12;
const CHECKSUM = 4;
const STRING = 7;
/** By a header's type, the size of its value, where that is fixed. */
const SIZES = [0, 0, 1, 2, 4, 8, undefined, undefined, 8, 16];

export const AWS_CONTENT_TYPE = 'application/vnd.amazon.eventstream';

/** Such a stream starts with the high byte of a length, as no text does. */
export const isAwsStream = (bytes: Bytes) => bytes[0] === 0;

export function awsFramesIn(bytes: Bytes): Buffer<ArrayBuffer>[] {
  const all = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const frames = [];
  for (let at = 0; at + PRELUDE <= all.length;) {
    const length = all.readUInt32BE(at);
    if (length < PRELUDE + CHECKSUM || at + length > all.length) break;
    frames.push(all.subarray(at, (at += length)));
  }
  return frames;
}

/** As a server-sent event: a model's own chunk without its base64, or `{ [type]: payload }`. */
export function readAwsFrame(frame: Buffer<ArrayBuffer>): StreamEvent {
  const end = Math.min(PRELUDE + frame.readUInt32BE(4), frame.length - CHECKSUM);
  const headers = new Map<string, string>();
  for (let at = PRELUDE; at < end;) {
    const name = frame.toString('utf8', at + 1, (at += 1 + (frame[at] ?? 0)));
    const size = SIZES[frame[at++] ?? 0] ?? (frame[at++] ?? 0) * 256 + (frame[at++] ?? 0);
    headers.set(name, frame.toString('utf8', at, (at += size)));
  }
  const { p: _padding, ...payload } = recordIn(parseJson(textOf(frame.subarray(end, -CHECKSUM))));
  const event = headers.get(':event-type');
  if (event === 'chunk') return { event, data: Buffer.from(stringIn(payload.bytes), 'base64').toString() };
  if (event !== undefined) return { event, data: JSON.stringify({ [event]: payload }) };
  const type = headers.get(':exception-type') ?? headers.get(':error-code');
  return { event: 'error', data: JSON.stringify({ message: headers.get(':error-message'), ...payload, type }) };
}

export function writeAwsFrame({ event = 'chunk', data }: StreamEvent): Bytes {
  const fields = recordIn(parseJson(data));
  const [kind, type, payload] =
    event === 'error'
      ? ['exception', stringIn(fields.type), fields]
      : ['event', event, event === 'chunk' ? { bytes: Buffer.from(data).toString('base64') } : fields[event]];
  const named = { [`:${kind}-type`]: type, ':content-type': 'application/json', ':message-type': kind };
  const headers = Buffer.concat(
    Object.entries(named).flatMap(([name, value]) => {
      const text = Buffer.from(value);
      return [Buffer.of(name.length), Buffer.from(name), Buffer.of(STRING, text.length >> 8, text.length), text];
    }),
  );
  const body = Buffer.from(JSON.stringify(payload ?? {}));
  const frame = Buffer.concat([Buffer.alloc(PRELUDE), headers, body, Buffer.alloc(CHECKSUM)]);
  frame.writeUInt32BE(frame.length, 0);
  frame.writeUInt32BE(headers.length, 4);
  frame.writeUInt32BE(crc32(frame.subarray(0, 8)), 8);
  frame.writeUInt32BE(crc32(frame.subarray(0, -CHECKSUM)), frame.length - CHECKSUM);
  return frame;
}
