import type { IncomingMessage } from 'node:http';
import type { World } from '../core/world/types';
import { loadSdk, needsSdk } from './load-sdk';
import { mcpServer } from './mcp';
import { problem } from './serve-model';

type Http = typeof import('@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js');

const http = loadSdk<Http>('@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js');

/** The revision that has no `initialize`. Version 1 of the SDK does not know it, and its tools are the same. */
const STATELESS = '2026-07-28';
const VERSION_HEADER = 'mcp-protocol-version';
/** Each run has an address of its own, so there is nothing to keep. */
const UNCACHED = { ttlMs: 0, cacheScope: 'private' };

/** Answers MCP's Streamable HTTP with a world's tools. */
export function mcpEndpoint(world: World): (incoming: IncomingMessage, body: string) => Promise<Response> {
  // An app that has all its own tools needs no SDK.
  if (!http && Object.keys(world.tools).length === 0) return async () => problem(404, 'The world has no tools.');
  if (!http) throw needsSdk('serve()', '@modelcontextprotocol/sdk', '1.25');

  // A server and a transport for each request, as the SDK has it. The state is in the world.
  const bySdk = async (headers: Headers, body: string) => {
    const transport = new http.WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
    await mcpServer(world).connect(transport);
    return transport.handleRequest(new Request('http://127.0.0.1/mcp', { method: 'POST', headers, body }));
  };

  return async (incoming, body) => {
    const headers = new Headers(incoming.headers as Record<string, string>);
    if (headers.get(VERSION_HEADER) !== STATELESS) return bySdk(headers, body);
    headers.delete(VERSION_HEADER);
    const method = headers.get('mcp-method');
    const discovers = method === 'server/discover';
    const response = await bySdk(headers, discovers ? asInitialize(body) : body);
    if (response.status !== 200) return response;
    const message = (await response.json()) as { result?: object };
    if (!message.result) return Response.json(message);
    const result = discovers ? asDiscovery(message.result) : message.result;
    const hints = (discovers || method === 'tools/list') && UNCACHED;
    return Response.json({ ...message, result: { ...result, ...hints, resultType: 'complete' } });
  };
}

function asInitialize(body: string): string {
  const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'client', version: '1' } };
  return JSON.stringify({ ...(JSON.parse(body) as object), method: 'initialize', params });
}

function asDiscovery({ capabilities, instructions, serverInfo }: Partial<Record<string, unknown>>): object {
  const _meta = { 'io.modelcontextprotocol/serverInfo': serverInfo };
  return { supportedVersions: [STATELESS], capabilities, instructions, _meta };
}
