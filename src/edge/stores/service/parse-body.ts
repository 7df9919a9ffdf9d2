// A body as it stands in `sent`. Whatever cannot be parsed with no loss stays text, or becomes a digest of its bytes.
import { MAX_DEPTH } from '../../../util/json/copy-json';
import { groupBy } from '../../../util/json/group-by';
import type { Json, JsonObject } from '../../../util/json/json';
import { describeContent } from '../folder/files';
import type { Bytes } from './read-bytes';

/** Deeper JSON stays text, since a state could not hold it under `sent`. */
const MAX_BODY_DEPTH = MAX_DEPTH - 4;

export async function parseBody(bytes: Bytes, type: string): Promise<Json> {
  if (bytes.length === 0) return null;
  const essence = type.replace(/;.*/, '').trim().toLowerCase();
  const charset = parameterOf(type, 'charset');
  const boundary = essence.startsWith('multipart/') && parameterOf(type, 'boundary');
  if (boundary)
    return (await parseFormData(bytes, type)) ?? (await parseParts(bytes, boundary)) ?? describeContent({ bytes });

  const text = decode(bytes, charset);
  const isForm = essence === 'application/x-www-form-urlencoded';
  // Clients call any string plain text or a form, and many services take it as JSON all the same.
  const mayBeJson = (isForm || essence === 'text/plain' || essence === '') && /^\s*[{[]/.test(text ?? '');
  const json = text !== undefined && (essence.includes('json') || mayBeJson) ? parseExactJson(text) : undefined;
  if (json !== undefined) return json;
  if (isForm) return parseForm(bytes.toString('latin1'), charset);
  return charset !== undefined && !/^utf-?8$/i.test(charset) && text !== undefined ? text : describeContent({ bytes });
}

function parameterOf(type: string, name: string): string | undefined {
  const [, quoted, bare] = new RegExp(String.raw`;\s*${name}=(?:"([^"]*)"|([^\s;]+))`, 'i').exec(type) ?? [];
  return quoted ?? bare;
}

/** Gives nothing for bytes that are no text in that charset, since a replacement character would hide how they differ. */
function decode(bytes: Uint8Array, charset = 'utf-8', ignoreBOM = false): string | undefined {
  try {
    return new TextDecoder(charset, { fatal: true, ignoreBOM }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** A number that JavaScript would round is kept as text. A key with two values is no JSON, as services differ on which counts. */
export function parseExactJson(text: string): Json | undefined {
  const { parse, isSafeNumber } = require('lossless-json') as typeof import('lossless-json');
  try {
    const json = parse(text, null, (digits) => (isSafeNumber(digits) ? Number(digits) : digits)) as Json;
    return fitsIn(MAX_BODY_DEPTH, json) ? json : undefined;
  } catch {
    return undefined;
  }
}

const fitsIn = (depth: number, value: Json): boolean =>
  typeof value !== 'object' ||
  value === null ||
  (depth > 0 && Object.values(value).every((each) => fitsIn(depth - 1, each)));

/** A query or a form, with a character for each byte. A value that is no text in the charset keeps its escapes. */
export function parseForm(encoded: string, charset?: string): Record<string, string | string[]> {
  const { parse } = process.getBuiltinModule('node:querystring');
  function decodeURIComponent(part: string): string {
    if (!/[%\x80-\xff]/.test(part)) return part;
    const raw = part.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
    return decode(Buffer.from(raw, 'latin1'), charset, true) ?? escape(raw);
  }
  return { ...parse(encoded, '&', '=', { maxKeys: 0, decodeURIComponent }) } as Record<string, string | string[]>;
}

async function parseFormData(bytes: Bytes, type: string): Promise<JsonObject | undefined> {
  const form = await new Response(bytes, { headers: { 'content-type': type } }).formData().catch(() => undefined);
  if (!form) return undefined;
  const fields: [string, Json][] = [];
  for (const [name, value] of form) {
    const isText = typeof value === 'string';
    if (`${name}${isText ? value : value.name}`.includes('\uFFFD')) return undefined;
    const content = isText ? value : describeContent({ bytes: Buffer.from(await value.arrayBuffer()) });
    fields.push([name, isText ? content : { name: value.name, content }]);
  }
  const groups = [...groupBy(fields, ([name]) => name)];
  return Object.fromEntries(
    groups.map(([name, all]) => [name, all.length > 1 ? all.map(([, value]) => value) : (all[0]?.[1] ?? '')]),
  );
}

/** Any other multipart body, such as an upload to Google Drive, is a list of its parts, without their random boundary. */
async function parseParts(bytes: Bytes, boundary: string): Promise<Json[] | undefined> {
  const [preamble = '', ...parts] = `\r\n${bytes.toString('latin1')}`.split(`\r\n--${boundary}`);
  if (preamble.trim() !== '' || parts.pop()?.trim() !== '--') return undefined;
  if (!parts.every((part) => part.startsWith('\r\n') && part.includes('\r\n\r\n'))) return undefined;
  const parsed = parts.map(async (part) => {
    const end = part.indexOf('\r\n\r\n');
    const headers = part.slice(2, end);
    const [, type = ''] = /^content-type:(.*)/im.exec(headers) ?? [];
    return { headers, body: await parseBody(Buffer.from(part.slice(end + 4), 'latin1'), type) };
  });
  return Promise.all(parsed);
}
