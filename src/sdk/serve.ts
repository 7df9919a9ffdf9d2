import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { addDirectServer } from '../edge/servers';
import { contextOf } from '../run/run-context';
import type { Run } from '../run/spec';
import { messageOf } from '../util/text/message-of';
import { UsageError } from '../util/text/usage-error';
import { worldTools } from './world-tools';
import { mcpEndpoint } from './serve-mcp';
import { askModel, problem } from './serve-model';

const MAX_BODY_BYTES = 32 * 1024 * 1024;

/**
 * The addresses that `serve` has opened for a run.
 *
 * @example
 * const { mcpUrl, env }: Served = await serve(run);
 */
export interface Served {
  /** The world's tools, over MCP's Streamable HTTP. */
  mcpUrl: string;
  /** The run's model, for Chat Completions, Responses and embeddings. */
  openaiBaseUrl: string;
  /** The run's model, for Anthropic's Messages. */
  anthropicBaseUrl: string;
  /** All three addresses, for a child process. The keys are placeholders: the real ones are added on the way out. */
  env: Record<'MCP_URL' | `${'OPENAI' | 'ANTHROPIC'}_${'BASE_URL' | 'API_KEY'}`, string>;
}

/**
 * Gives an agent in another process an address on 127.0.0.1, which is this run's alone and closes with it.
 *
 * @example
 * async function agent(run) {
 *   const { env } = await serve(run);
 *   const options = { env: { ...process.env, ...env }, signal: run.signal };
 *   return (await promisify(execFile)('python3', ['agent.py', run.request], options)).stdout;
 * }
 */
export async function serve(run: Pick<Run, 'world' | 'fetch' | 'signal'>): Promise<Served> {
  const context = contextOf((run as Partial<Run> | undefined)?.world);
  if (!context) throw new UsageError("serve() needs the run that a scenario's agent is given, as in serve(run).");
  const answerMcp = mcpEndpoint(run.world);
  // A schema that cannot be described must fail here, where the author sees it, and not in the other process.
  worldTools('serve()', run.world);
  const token = randomBytes(24).toString('hex');
  const { secrets, traffic } = context;
  secrets.addKey(token);

  async function answer(incoming: IncomingMessage, signal: AbortSignal): Promise<Response> {
    const [, given = '', ...rest] = (incoming.url ?? '').split('?')[0]?.split('/') ?? [];
    const isOurs = Buffer.byteLength(given) === token.length && timingSafeEqual(Buffer.from(given), Buffer.from(token));
    if (!isOurs) return problem(404, 'There is nothing at this address.');
    const body = await readBody(incoming);
    if (body === undefined) return problem(413, 'The request is larger than the limit of 32 MB.');
    const ofModel = await askModel(traffic, rest, incoming, { body, signal });
    if (ofModel) return ofModel;
    if (incoming.method !== 'POST') return problem(405, 'Only POST is served.');
    if (rest[0] === 'mcp' && rest.slice(1).join('') === '') return answerMcp(incoming, body);
    return problem(404, 'Only /mcp, and model requests under /v1 and /anthropic, are served.');
  }

  async function respond(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const hangUp = new AbortController();
    outgoing.on('close', () => outgoing.writableFinished || hangUp.abort());
    const response = await answer(incoming, hangUp.signal).catch((error: unknown) => problem(502, messageOf(error)));
    const kept = [...response.headers].filter(([name]) =>
      /^(content-type|retry-after(-ms)?|x-should-retry)$/.test(name),
    );
    outgoing.writeHead(response.status, Object.fromEntries(kept)).flushHeaders();
    if (response.ok) for await (const chunk of response.body ?? []) outgoing.write(chunk);
    // Providers quote the key in their errors.
    else outgoing.write(secrets.redact(await response.text()));
    outgoing.end();
  }

  // A stream that is cut on its way here is cut on its way on.
  const server = createServer((incoming, outgoing) => void respond(incoming, outgoing).catch(() => outgoing.destroy()));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  // A run that was cut off has cleaned up already.
  if (run.signal.aborted) server.close();
  run.signal.throwIfAborted();
  const { port } = server.address() as AddressInfo;
  context.scope.onEnd(addDirectServer('127.0.0.1', port));
  context.scope.onEnd(() => {
    server.close().closeAllConnections();
    return once(server, 'close');
  });

  const base = `http://127.0.0.1:${port}/${token}`;
  const [mcpUrl, openaiBaseUrl, anthropicBaseUrl] = [`${base}/mcp`, `${base}/v1`, `${base}/anthropic`];
  const addresses = { MCP_URL: mcpUrl, OPENAI_BASE_URL: openaiBaseUrl, ANTHROPIC_BASE_URL: anthropicBaseUrl };
  return {
    mcpUrl,
    openaiBaseUrl,
    anthropicBaseUrl,
    env: { ...addresses, OPENAI_API_KEY: 'no-key', ANTHROPIC_API_KEY: 'no-key' },
  };
}

async function readBody(incoming: IncomingMessage): Promise<string | undefined> {
  const chunks: Buffer<ArrayBuffer>[] = [];
  let size = 0;
  for await (const chunk of incoming as AsyncIterable<Buffer<ArrayBuffer>>)
    if ((size += chunk.length) <= MAX_BODY_BYTES) chunks.push(chunk);
  return size > MAX_BODY_BYTES ? undefined : new Blob(chunks).text();
}
