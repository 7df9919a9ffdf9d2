import type { IncomingMessage } from 'node:http';
import { groupBy } from '../../../util/json/group-by';
import type { Json, JsonObject } from '../../../util/json/json';
import { parseJson } from '../../model/protocols/loose';
import { isCredential } from '../../../util/text/credentials';
import { UsageError } from '../../../util/text/usage-error';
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
  sent: Omit<Sent, 'body'> & { body: Json };
  /** The credentials in the request's headers and query. */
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
  const body = await parseBody(headers.get('content-encoding') === 'gzip' ? unzip(bytes) : bytes, headers);
  const query = [...url.searchParams];
  const credentials = [...fields, ...query].flatMap(([name, value]) =>
    isCredential('service request', name, value) ? value : [],
  );
  const sent = { method, path: url.pathname, query: byName(query) as Sent['query'], body };
  return { url, headers, bytes, sent, credentials };
}

function unzip(bytes: Buffer): Buffer<ArrayBuffer> {
  try {
    return process.getBuiltinModule('node:zlib').gunzipSync(bytes, { maxOutputLength: MAX_MEGABYTES * 2 ** 20 });
  } catch {
    throw new UsageError(`A request's body is no gzip, or unpacks to more than the limit of ${MAX_MEGABYTES} MB.`);
  }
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
