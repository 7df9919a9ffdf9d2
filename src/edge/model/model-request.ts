import { isRecord, type Json, type JsonObject } from '../../util/json/json';
import { parseJson } from '../../util/json/parse-json';
import { isCredential, withoutScheme, type Place } from '../../util/text/credentials';
import type { Fetch } from './fetch-hook';
import { PROTOCOLS } from './protocols';
import { pathOf } from './protocols/address';
import { recordIn, recordsIn } from './protocols/loose';
import type { Protocol } from './protocols/protocol';

export interface ModelRequest {
  /** The arguments of `fetch`, which can still be sent. */
  args: Parameters<Fetch>;
  protocol: Protocol;
  url: URL;
  body: JsonObject;
  /** The body as the app sent it. */
  sent: JsonObject;
  credentials: string[];
  /** The signal that the client gave to `fetch`. */
  signal: AbortSignal | undefined;
}

/** The protocols that a request may be of, by all but its body. */
export function protocolsFor(method: string, url: URL): Protocol[] {
  const path = pathOf(url);
  return PROTOCOLS.filter((each) => (method === 'POST' || each.anyMethod) && each.path.test(path));
}

/** Reads the arguments of `fetch`, if they are for a model's provider. */
export async function readModelRequest(
  args: Parameters<Fetch>,
  parse: (text: string, conversation: string) => Json | undefined = parseJson,
): Promise<ModelRequest | undefined> {
  const [input, init] = args;
  const request = typeof input === 'object' && 'url' in input ? input : undefined;
  const address = request?.url ?? String(input);
  const method = (init?.method ?? request?.method ?? 'GET').toUpperCase();
  if (!URL.canParse(address)) return undefined;
  const url = new URL(address);
  const candidates = protocolsFor(method, url);
  if (!candidates[0]) return undefined;

  const sent = init?.body;
  // A stream can be read only once, and no SDK sends a model request as one.
  if (typeof sent === 'object' && sent !== null && Symbol.asyncIterator in sent) return undefined;
  const text = typeof sent === 'string' ? sent : await (sent ? new Response(sent) : request?.clone())?.text();
  const parsed = !text && candidates[0].anyMethod ? {} : parse(text ?? '', candidates[0].conversation);
  if (!isRecord(parsed)) return undefined;
  const headers = headersOf(args);
  const [credentials, signal] = [credentialsIn(url, headers, parsed), init?.signal ?? request?.signal];
  for (const protocol of candidates) {
    const body = protocol.readRequest(parsed, url, headers, method);
    if (body) return { args, protocol, url, body, sent: parsed, credentials, signal };
  }
  return undefined;
}

const headersOf = ([input, init]: Parameters<Fetch>) =>
  new Headers(init?.headers ?? (typeof input === 'object' && 'url' in input ? input.headers : {}));

/** The arguments of `fetch`, with another body. */
export function withBody([input, init]: Parameters<Fetch>, body: JsonObject): Parameters<Fetch> {
  const headers = headersOf([input, init]);
  headers.delete('content-length');
  return [input, { ...init, headers, body: JSON.stringify(body) }];
}

/** AWS signs the body too, so that it cannot be changed. */
export const isSigned = (args: Parameters<Fetch>) => headersOf(args).get('authorization')?.startsWith('AWS4-') === true;

function credentialsIn(url: URL, headers: Headers, body: JsonObject): string[] {
  // Gateways take a key in the body, and so do the MCP servers that a provider is asked to call.
  const holders = [body, ...recordsIn(body.tools), ...recordsIn(body.mcp_servers)];
  const named = [...headers, ...url.searchParams, ...holders.flatMap((each) => Object.entries(recordIn(each.headers)))];
  // The Vercel AI Gateway passes on the user's own keys for each provider.
  const ownKeys = Object.values(recordIn(recordIn(recordIn(body.providerOptions).gateway).byok)).flatMap(recordsIn);
  const among = (place: Place, fields: [string, Json][]) =>
    fields.flatMap(([name, value]) => (typeof value === 'string' && isCredential(place, name, value) ? [value] : []));
  const inHeaders = among('header', [...ownKeys.flatMap(namedIn), ...named]);
  const inBody = holders.flatMap((each) => among('request body', Object.entries(each)));
  return [...inHeaders, ...inBody].map(withoutScheme).concat(url.password);
}

function namedIn(holder: JsonObject): [string, Json][] {
  return Object.entries(holder).flatMap(([name, value]) => (isRecord(value) ? namedIn(value) : [[name, value]]));
}
