import { isRecord, type Json, type JsonObject } from '../json/json';
import type { Fetch } from './fetch-hook';
import { PROTOCOLS } from './protocols';
import { parseJson, recordIn, recordsIn } from './protocols/loose';
import type { Protocol } from './protocols/protocol';

const CREDENTIAL = /auth|(?<!idempotency-)key|token|secret|passw|sig|cookie|credential/i;
const CREDENTIAL_FIELD = /^(api_?key|authorization(_token)?)$/i;

export interface ModelRequest {
  protocol: Protocol;
  url: URL;
  body: JsonObject;
  credentials: string[];
  /** The client's own. */
  signal: AbortSignal | undefined;
}

/** Reads the arguments of `fetch`, if they ask a model for an answer. They are left fit to be sent. */
export async function readModelRequest(
  [input, init]: Parameters<Fetch>,
  parse: (text: string, conversation: string) => Json | undefined = parseJson,
): Promise<ModelRequest | undefined> {
  const request = typeof input === 'object' && 'url' in input ? input : undefined;
  const address = request?.url ?? String(input);
  if ((init?.method ?? request?.method)?.toUpperCase() !== 'POST' || !URL.canParse(address)) return undefined;
  const url = new URL(address);
  const path = url.pathname.replace(/\/$/, '');
  const protocol = PROTOCOLS.find((candidate) => candidate.path.test(path));
  if (!protocol) return undefined;

  const sent = init?.body;
  // A stream can be read only once, and no SDK sends a model request as one.
  if (typeof sent === 'object' && sent !== null && Symbol.asyncIterator in sent) return undefined;
  const text = typeof sent === 'string' ? sent : await (sent ? new Response(sent) : request?.clone())?.text();
  const parsed = parse(text ?? '', protocol.conversation);
  const body = isRecord(parsed) ? protocol.readRequest(parsed, url) : undefined;
  if (!body) return undefined;
  const credentials = credentialsIn(url, new Headers(init?.headers ?? request?.headers), body);
  return { protocol, url, body, credentials, signal: init?.signal ?? request?.signal };
}

function credentialsIn(url: URL, headers: Headers, body: JsonObject): string[] {
  // Gateways take a key in the body, and so do the MCP servers that a provider is asked to call.
  const holders = [body, ...recordsIn(body.tools), ...recordsIn(body.mcp_servers)];
  const named = [...headers, ...url.searchParams, ...holders.flatMap((each) => Object.entries(recordIn(each.headers)))];
  return [
    ...named.filter(([name]) => CREDENTIAL.test(name)),
    ...holders.flatMap((each) => Object.entries(each)).filter(([name]) => CREDENTIAL_FIELD.test(name)),
  ]
    .flatMap(([, value]) =>
      typeof value === 'string' ? [value.replace(/^(Bearer|Basic|Token|Api-Key|Key) +/i, '')] : [],
    )
    .concat(url.password);
}
