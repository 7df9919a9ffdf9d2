import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { requireEngine } from '../world/expose';
import type { World } from '../world/types';
import { describeTools } from './describe-tools';
import { loadSdk, needsSdk } from './load-sdk';
import { resultText } from './result-text';

const servers = loadSdk<typeof import('@modelcontextprotocol/sdk/server/index.js')>(
  '@modelcontextprotocol/sdk/server/index.js',
);
const types = loadSdk<typeof import('@modelcontextprotocol/sdk/types.js')>('@modelcontextprotocol/sdk/types.js');

/** An MCP server with the world's tools, to connect to any transport. */
export function mcpServer(world: World): Server {
  if (!servers || !types) throw needsSdk('mcpServer()', '@modelcontextprotocol/sdk', '1.2');
  const { tools: table, description } = requireEngine('mcpServer()', world).blueprint;
  const tools = describeTools('mcpServer()', world).map(({ parameters, ...tool }) => ({
    ...tool,
    inputSchema: parameters,
    annotations: { readOnlyHint: table.get(tool.name)?.readOnly === true },
  }));
  // The low-level server, since the other refuses bad calls before the world can log them.
  const server = new servers.Server(
    { name: 'agent-scenarios', version: '1' },
    { capabilities: { tools: {} }, instructions: description },
  );
  server.setRequestHandler(types.ListToolsRequestSchema, () => ({ tools }));
  server.setRequestHandler(types.CallToolRequestSchema, async ({ params }) => {
    const call = await world.call(params.name, params.arguments);
    return { content: [{ type: 'text', text: resultText(call) }], isError: call.status !== 'ok' };
  });
  return server;
}
