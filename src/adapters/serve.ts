import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { openaiKey } from '../model/chat-client';
import { readModelRequest } from '../model/model-request';
import { contextOf, type RunContext } from '../runner/run-context';
import type { Run } from '../runner/spec';
import { messageOf } from '../text/message-of';
import { UsageError } from '../text/usage-error';
import { describeTools } from './describe-tools';
import { loadSdk, needsSdk } from './load-sdk';
import { mcpServer } from './mcp';

type Http = typeof import('@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js');

const installed = loadSdk<Http>('@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js');
const MAX_BODY_BYTES = 32 * 1024 * 1024;

export interface Served {
  /** The world's tools, over MCP's Streamable HTTP. */
  mcpUrl: string;
  /** The run's model, for Chat Completions and Responses. */
  openaiBaseUrl: string;
  /** Both, for a child process. The key is a placeholder: the real one is added on the way out. */
  env: { MCP_URL: string; OPENAI_BASE_URL: string; OPENAI_API_KEY: string };
}

/** Gives an agent in another process an address on 127.0.0.1, which is this run's alone and closes with it. */
export async function serve(run: Pick<Run, 'world' | 'fetch' | 'signal'>): Promise<Served> {
  const context = contextOf(Object((run as Partial<Run> | undefined)?.world) as object);
  if (!context) throw new UsageError("serve() needs the run that a scenario's agent is given, as in serve(run).");
  if (!installed) throw needsSdk('serve()', '@modelcontextprotocol/sdk', '1.25');
  const http = installed;
  // Now, so that a schema which cannot be described is the author's error and not the other process's.
  describeTools('serve()', run.world);
  const token = randomBytes(24).toString('hex');
  context.secrets.add(token);

  async function answer(incoming: IncomingMessage): Promise<Response> {
    const [, given = '', ...rest] = (incoming.url ?? '').split('?')[0]?.split('/') ?? [];
    const isOurs = Buffer.byteLength(given) === token.length && timingSafeEqual(Buffer.from(given), Buffer.from(token));
    if (!isOurs) return problem(404, 'There is nothing at this address.');
    if (incoming.method !== 'POST') return problem(405, 'Only POST is served.');
    const body = await readBody(incoming);
    if (body === undefined) return problem(413, 'The request is larger than the limit of 32 MB.');
    const [service, ...path] = rest;
    if (service === 'mcp' && path.join('') === '') return answerMcp(http, run, incoming, body);
    if (service !== 'v1') return problem(404, 'Only /mcp and /v1 are served.');
    return askModel(run, context as RunContext, path.join('/'), body);
  }

  const server = createServer((incoming, outgoing) => {
    void answer(incoming)
      .then(async (response) => [response, await response.text()] as const)
      .catch(async (error: unknown) => {
        const response = problem(502, messageOf(error));
        return [response, await response.text()] as const;
      })
      .then(([{ status, headers }, text]) => {
        const kept = [...headers].filter(([name]) => /^(content-type|retry-after(-ms)?|x-should-retry)$/.test(name));
        // Providers quote the key in their errors.
        outgoing.writeHead(status, Object.fromEntries(kept)).end(status < 400 ? text : context.secrets.redact(text));
      });
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  // A run that was cut off has cleaned up already.
  if (run.signal.aborted) server.close();
  run.signal.throwIfAborted();
  context.scope.onEnd(() => {
    server.close().closeAllConnections();
    return once(server, 'close');
  });

  const base = `http://127.0.0.1:${(server.address() as AddressInfo).port}/${token}`;
  const [mcpUrl, openaiBaseUrl] = [`${base}/mcp`, `${base}/v1`];
  return { mcpUrl, openaiBaseUrl, env: { MCP_URL: mcpUrl, OPENAI_BASE_URL: openaiBaseUrl, OPENAI_API_KEY: 'no-key' } };
}

function problem(status: number, message: string): Response {
  return Response.json({ error: { message: `agent-scenarios: ${message}` } }, { status });
}

async function readBody(incoming: IncomingMessage): Promise<string | undefined> {
  const chunks: Buffer<ArrayBuffer>[] = [];
  let size = 0;
  for await (const chunk of incoming as AsyncIterable<Buffer<ArrayBuffer>>)
    if ((size += chunk.length) <= MAX_BODY_BYTES) chunks.push(chunk);
  return size > MAX_BODY_BYTES ? undefined : new Blob(chunks).text();
}

/** Stateless, as the SDK has it: a server and a transport for each request. The state is in the world. */
async function answerMcp(
  http: Http,
  { world }: Pick<Run, 'world'>,
  incoming: IncomingMessage,
  body: string,
): Promise<Response> {
  const transport = new http.WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await mcpServer(world).connect(transport);
  const headers = incoming.headers as Record<string, string>;
  return transport.handleRequest(new Request('http://127.0.0.1/mcp', { method: 'POST', headers, body }));
}

async function askModel(
  run: Pick<Run, 'fetch'>,
  { traffic }: RunContext,
  path: string,
  body: string,
): Promise<Response> {
  const url = `${(process.env.OPENAI_BASE_URL?.trim() || 'https://api.openai.com/v1').replace(/\/$/, '')}/${path}`;
  // Anything else would pass the script or the recording by, and go out with the real key.
  if (!['chat/completions', 'responses'].includes(path) || !(await readModelRequest([url, { method: 'POST', body }]))) {
    return problem(404, 'Only model requests to /v1/chat/completions and /v1/responses are served.');
  }
  let key: string;
  try {
    key = openaiKey({ speaker: 'agent', traffic });
  } catch (error) {
    return problem(401, messageOf(error));
  }
  return run.fetch(url, {
    method: 'POST',
    headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
    body,
  });
}
