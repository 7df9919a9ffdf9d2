// The bytes of a body, within a limit, and without the codings that they travel in.
import type { IncomingMessage } from 'node:http';
import { UsageError } from '../../../util/text/usage-error';

const MAX_MEGABYTES = 10;
export const MAX_BYTES = MAX_MEGABYTES * 2 ** 20;

export type Bytes = Buffer<ArrayBuffer>;

/** `what` is such as "The body of POST a.test/b". */
const tooLarge = (what: string) =>
  new UsageError(`${what} is larger than the limit of ${MAX_MEGABYTES} MB. Use less data in the scenario.`);

export async function* chunksOf(message: IncomingMessage, what: string): AsyncGenerator<Buffer> {
  if (Number(message.headers['content-length']) > MAX_BYTES) throw tooLarge(what);
  let size = 0;
  for await (const chunk of message.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > MAX_BYTES) throw tooLarge(what);
    yield chunk;
  }
}

export async function readBytes(message: IncomingMessage, what: string): Promise<Bytes> {
  const chunks: Buffer[] = [];
  for await (const chunk of chunksOf(message, what)) chunks.push(chunk);
  return Buffer.concat(chunks);
}

const codingsOf = (headers: Headers): string[] =>
  headers
    .get('content-encoding')
    ?.toLowerCase()
    .match(/[^\s,]+/g) ?? [];

/** S3's clients frame a streamed upload in signed chunks, which are no part of the object. Other requests stay as they are. */
export function withoutAwsChunks(framed: Bytes, given: Headers, what: string): { bytes: Bytes; headers: Headers } {
  const codings = codingsOf(given);
  if (!codings.includes('aws-chunked') && !given.get('x-amz-content-sha256')?.startsWith('STREAMING-'))
    return { bytes: framed, headers: given };
  const chunks: Buffer[] = [];
  for (let at = 0, size = -1; size !== 0; at += size + 2) {
    const end = framed.indexOf('\r\n', at);
    size = parseInt(/^[\da-f]+(?=;|$)/i.exec(framed.toString('latin1', at, end))?.[0] ?? '', 16);
    at = end + 2;
    if (size !== 0 && framed.toString('latin1', at + size, at + size + 2) !== '\r\n')
      throw new UsageError(`${what} is not in the aws-chunked framing that its headers state.`);
    chunks.push(framed.subarray(at, at + size));
  }
  const [bytes, headers] = [Buffer.concat(chunks), new Headers(given)];
  headers.set('content-length', `${bytes.length}`);
  for (const name of ['content-encoding', 'transfer-encoding']) headers.delete(name);
  for (const coding of codings) if (coding !== 'aws-chunked') headers.append('content-encoding', coding);
  return { bytes, headers };
}

type Unpack = (bytes: Bytes, options: { maxOutputLength: number }) => Bytes;

function unpackerOf(coding: string, bytes: Bytes): Unpack | undefined {
  const zlib = process.getBuiltinModule('node:zlib');
  if (coding === 'gzip' || coding === 'x-gzip') return zlib.gunzipSync;
  if (coding === 'br') return zlib.brotliDecompressSync;
  // Some clients leave zlib's header out, which begins with the number 8 for its method.
  if (coding === 'deflate') return (bytes[0] ?? 0) % 16 === 8 ? zlib.inflateSync : zlib.inflateRawSync;
  // Node has it from version 22.15.
  return coding === 'zstd' ? (zlib as { zstdDecompressSync?: Unpack }).zstdDecompressSync : undefined;
}

/** A coding that is not known leaves the bytes as they were sent. */
export function decompress(packed: Bytes, headers: Headers, what: string): Bytes {
  let bytes = packed;
  for (const coding of codingsOf(headers).reverse()) {
    if (coding === 'identity') continue;
    const unpack = bytes.length > 0 && unpackerOf(coding, bytes);
    if (!unpack) break;
    try {
      bytes = unpack(bytes, { maxOutputLength: MAX_BYTES });
    } catch {
      throw new UsageError(`${what} is no ${coding}, or unpacks to more than the limit of ${MAX_MEGABYTES} MB.`);
    }
  }
  return bytes;
}
