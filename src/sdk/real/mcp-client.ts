import { messageOf } from '../../util/text/message-of';
import { UsageError } from '../../util/text/usage-error';
import { loadSdk } from '../load-sdk';

/** How to start an MCP server that speaks over stdio, or where to find one that speaks Streamable HTTP. */
export type McpServerConfig =
  | { command: string; args?: readonly string[]; env?: Record<string, string>; cwd?: string }
  | { url: string; headers?: Record<string, string> };

const KEPT_OF_STDERR = 1000;

const FIRST = '@modelcontextprotocol/sdk';
const SECOND = '@modelcontextprotocol/client';

/** What is used of a client, in either version of the SDK. */
export interface McpClient {
  listTools(params: { cursor?: string }): Promise<{ tools: object[]; nextCursor?: string }>;
  callTool(
    params: { name: string; arguments: Record<string, unknown> },
    options: { timeout: number },
  ): Promise<unknown>;
  close(): Promise<void>;
}

interface Transport {
  stderr?: { on(event: 'data', listener: (chunk: Buffer) => void): unknown } | null;
}

interface Sdk {
  Client: new (info: object, options: object) => McpClient & { connect(transport: Transport): Promise<void> };
  StreamableHTTPClientTransport: new (url: URL, options: object) => Transport;
  StdioClientTransport: new (server: object) => Transport;
}

function firstVersion(): Sdk | undefined {
  const parts = ['index', 'streamableHttp', 'stdio'].map((name) => loadSdk<object>(`${FIRST}/client/${name}.js`));
  if (parts.includes(undefined)) return undefined;
  const sdk = Object.assign({}, ...parts) as Sdk;
  class Client extends sdk.Client {
    // In the first version, the second argument is the result's schema.
    override callTool(params: object, options: object) {
      return Reflect.apply(super.callTool, this, [params, undefined, options]) as Promise<unknown>;
    }
  }
  return { ...sdk, Client };
}

function secondVersion(): Sdk | undefined {
  const main = loadSdk<Sdk>(SECOND);
  return main && { ...main, ...loadSdk<object>(`${SECOND}/stdio`) };
}

/** Only the second version speaks the revisions that have no handshake, and a server may take no other. */
export async function connectTo(server: McpServerConfig): Promise<McpClient> {
  const first = firstVersion();
  try {
    if (first) return await connectWith(first, server, {});
  } catch (error) {
    if (!secondVersion()) {
      const remedy = `If it takes only revision 2026-07-28 of MCP or later, install "${SECOND}".`;
      throw new Error(`${messageOf(error)}\n${remedy}`, { cause: error });
    }
  }
  const second = secondVersion();
  if (!second) throw new UsageError(`An MCP server needs a client. Install "${SECOND}", or "${FIRST}" 1.10 or later.`);
  return connectWith(second, server, { versionNegotiation: { mode: 'auto' } });
}

async function connectWith(sdk: Sdk, server: McpServerConfig, options: object): Promise<McpClient> {
  const client = new sdk.Client({ name: 'agent-scenarios', version: '1' }, options);
  let said = '';
  try {
    const transport =
      'url' in server
        ? new sdk.StreamableHTTPClientTransport(new URL(server.url), { requestInit: { headers: server.headers } })
        : new sdk.StdioClientTransport({ ...server, args: server.args?.slice(), stderr: 'pipe' });
    transport.stderr?.on('data', (chunk: Buffer) => (said = (said + chunk.toString()).slice(-KEPT_OF_STDERR)));
    await client.connect(transport);
  } catch (error) {
    const where = 'url' in server ? `at ${new URL(server.url).host}` : `"${server.command}"`;
    throw new Error(`The MCP server ${where} did not answer: ${messageOf(error)}\n${said}`.trim(), { cause: error });
  }
  return client;
}
