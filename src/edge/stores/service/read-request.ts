import type { IncomingMessage } from 'node:http';
import { isList, isRecord, type Json } from '../../../util/json/json';
import { isCredential } from '../../../util/text/credentials';
import { recordIn } from '../../model/protocols/loose';
import { readGraphql, type Graphql } from './graphql';
import { parseBody, parseForm } from './parse-body';
import { decompress, readBytes, withoutAwsChunks, type Bytes } from './read-bytes';

/** A write, as it stands in `sent`. */
export interface Sent {
  method: string;
  path: string;
  /** What the request asks for, where it names that outside its path. A batch has its names between commas. */
  operation?: string;
  query: Record<string, string | string[]>;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- each service has bodies of its own, and a rule must be able to read any
  body: any;
}

export interface ServiceRequest {
  url: URL;
  headers: Headers;
  bytes: Bytes;
  sent: Omit<Sent, 'body'> & { body: Json };
  /** The methods that a header or `_method` gives in place of the request's own. */
  overrides: string[];
  graphql: Graphql | undefined;
  /** The credentials in the request's headers and query. */
  credentials: string[];
}

const OVERRIDES = ['x-http-method-override', 'x-http-method', 'x-method-override'];

export async function readRequest(incoming: IncomingMessage, origin: string): Promise<ServiceRequest> {
  const { method = 'GET', url: target = '/', headersDistinct } = incoming;
  const url = new URL(target.startsWith('/') ? origin + target : target);
  const fields = Object.entries(headersDistinct).flatMap(([name, values = []]) =>
    values.map((value): [string, string] => [name, value]),
  );
  const what = `The body of ${method} ${url.host}${url.pathname}`;
  const { bytes, headers } = withoutAwsChunks(await readBytes(incoming, what), new Headers(fields), what);
  const type = headers.get('content-type') ?? '';
  const [path, query] = [url.pathname, parseForm(url.search.slice(1))];
  const body = await parseBody(decompress(bytes, headers, what), type);

  const overrides = textsIn([...OVERRIDES.map((name) => headers.get(name)), query._method, recordIn(body)._method])
    .map((each) => each.toUpperCase())
    .filter((each) => each !== method);
  const graphql = readGraphql({ path, query, body }, type);
  const names = [targetIn(headers, { ...query, ...recordIn(body) }), procedures(body), graphql?.names ?? [], overrides];
  const operation = names.find(({ length }) => length > 0)?.join(', ');
  const credentials = [...fields, ...url.searchParams].flatMap(([name, value]) =>
    isCredential('service request', name, value) ? value : [],
  );
  const sent = { method, path, ...(operation !== undefined && { operation }), query, body };
  return { url, headers, bytes, sent, overrides, graphql, credentials };
}

const textsIn = (values: unknown[]) =>
  values.flat().filter((each): each is string => typeof each === 'string' && each !== '');

/** The operation in AWS's JSON protocols, without its service, in AWS's query protocol, or in SOAP. */
function targetIn(headers: Headers, { Action, Version }: Record<string, Json>): string[] {
  const inHeader = headers.get('x-amz-target')?.split('.').at(-1) ?? headers.get('soapaction')?.replaceAll('"', '');
  return textsIn([inHeader ?? (Version && Action)]);
}

/** The methods of a JSON-RPC request or batch. Version 1 does not name itself. */
function procedures(body: Json): string[] {
  const calls = (isList(body) ? body : [body]).filter((each) => isRecord(each));
  return textsIn(calls.map((call) => ('jsonrpc' in call || ('params' in call && 'id' in call)) && call.method));
}
