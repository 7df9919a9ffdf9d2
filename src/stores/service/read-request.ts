import type { IncomingMessage } from 'node:http';
import { groupBy } from '../../json/group-by';
import { isList, isRecord, type Json, type JsonObject } from '../../json/json';
import { parseJson } from '../../model/protocols/loose';
import { isCredential, isCredentialName } from '../../text/credentials';
import { REDACTED } from '../../text/secrets';
import { UsageError } from '../../text/usage-error';
import { describeContent } from '../folder/files';

const MAX_MEGABYTES = 10;

/** A write, as it stands in `sent`. */
export interface Sent {
  method: string;
  path: string;
  query: Record<string, string | string[]>;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- each service has bodies of its own, and a rule must be able to read any
  body: any;
}

export interface ServiceRequest {
  url: URL;
  headers: Headers;
  bytes: Buffer<ArrayBuffer>;
  /** With no credential in it. */
  sent: Omit<Sent, 'body'> & { body: Json };
  /** Those of its headers, query and body. */
  credentials: string[];
}

export async function readBytes(message: IncomingMessage, what: string): Promise<Buffer<ArrayBuffer>> {
  const check = (size: number) => {
    if (size > MAX_MEGABYTES * 2 ** 20)
      throw new UsageError(`${what} is larger than the limit of ${MAX_MEGABYTES} MB. Use less data in the scenario.`);
  };
  check(Number(message.headers['content-length']));
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of message.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    check((size += chunk.length));
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function readRequest(incoming: IncomingMessage, origin: string): Promise<ServiceRequest> {
  const { method = 'GET', url: target = '/', headersDistinct } = incoming;
  const url = new URL(target.startsWith('/') ? origin + target : target);
  const fields = Object.entries(headersDistinct).flatMap(([name, values = []]) =>
    values.map((value): [string, string] => [name, value]),
  );
  const headers = new Headers(fields);
  const bytes = await readBytes(incoming, `The body of ${method} ${url.host}${url.pathname}`);
  const credentials = fields.flatMap(([name, value]) => (isCredentialName(name) ? value.replace(/^\w+ +/, '') : []));

  const without = (value: Json, isHidden: (name: string, text: string) => boolean, name = ''): Json => {
    if (isList(value)) return value.map((item) => without(item, isHidden, name));
    if (isRecord(value))
      return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, without(field, isHidden, key)]));
    return typeof value === 'string' && isHidden(name, value) ? (credentials.push(value), REDACTED) : value;
  };
  // A form gives a field inside another as `outer[inner]`.
  const inBody = (name: string, text: string) => isCredential('field', name.replace(/\]$/, ''), text);
  const inQuery = (name: string, text: string) => inBody(name, text) || /^(key|sig|(.*-)?signature)$/i.test(name);
  const query = without(byName([...url.searchParams]), inQuery) as Sent['query'];
  const body = without(await parseBody(bytes, headers), inBody);
  return { url, headers, bytes, sent: { method, path: url.pathname, query, body }, credentials };
}

/** A name that is repeated has a list. */
function byName(fields: readonly (readonly [string, Json])[]): JsonObject {
  const groups = [...groupBy(fields, ([name]) => name)];
  return Object.fromEntries(
    groups.map(([name, all]) => [name, all.length > 1 ? all.map(([, value]) => value) : (all[0]?.[1] ?? '')]),
  );
}

async function parseBody(bytes: Buffer<ArrayBuffer>, headers: Headers): Promise<Json> {
  if (bytes.length === 0) return null;
  const type = headers.get('content-type') ?? '';
  const body = () => new Response(bytes, { headers: { 'content-type': type } });
  // `fetch` calls any string plain text, and many services take it as JSON all the same.
  const json = /json|^text\/plain|^$/i.test(type) ? parseJson(await body().text()) : undefined;
  if (json !== undefined) return json;
  const form = await body()
    .formData()
    .catch(() => undefined);
  if (!form) return describeContent({ bytes });
  const fields = [...form].map(async ([name, value]) => {
    if (typeof value === 'string') return [name, value] as const;
    const content = describeContent({ bytes: Buffer.from(await value.arrayBuffer()) });
    return [name, { name: value.name, content }] as const;
  });
  return byName(await Promise.all(fields));
}
