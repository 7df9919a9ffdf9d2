import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { messageOf } from '../../text/message-of';
import { loadSdk, needsSdk } from '../load-sdk';

/** How to start an MCP server that speaks over stdio, or where to find one that speaks Streamable HTTP. */
export type McpServerConfig =
  | { command: string; args?: readonly string[]; env?: Record<string, string>; cwd?: string }
  | { url: string; headers?: Record<string, string> };

const KEPT_OF_STDERR = 1000;

function load<Module>(name: string): Module {
  const module = loadSdk<Module>(`@modelcontextprotocol/sdk/client/${name}.js`);
  if (!module) throw needsSdk('realTools()', '@modelcontextprotocol/sdk', '1.10');
  return module;
}

export async function connectTo(server: McpServerConfig): Promise<Client> {
  const sdk = load<typeof import('@modelcontextprotocol/sdk/client/index.js')>('index');
  const client = new sdk.Client({ name: 'agent-scenarios', version: '1' });
  let said = '';
  try {
    if ('url' in server) {
      const http = load<typeof import('@modelcontextprotocol/sdk/client/streamableHttp.js')>('streamableHttp');
      const requestInit = { headers: server.headers };
      await client.connect(new http.StreamableHTTPClientTransport(new URL(server.url), { requestInit }));
    } else {
      const stdio = load<typeof import('@modelcontextprotocol/sdk/client/stdio.js')>('stdio');
      const transport = new stdio.StdioClientTransport({ ...server, args: server.args?.slice(), stderr: 'pipe' });
      transport.stderr?.on('data', (chunk: Buffer) => (said = (said + chunk.toString()).slice(-KEPT_OF_STDERR)));
      await client.connect(transport);
    }
  } catch (error) {
    const where = 'url' in server ? `at ${new URL(server.url).host}` : `"${server.command}"`;
    throw new Error(`The MCP server ${where} did not answer: ${messageOf(error)}\n${said}`.trim(), { cause: error });
  }
  return client;
}
