import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { requireEngine } from '../world/expose';
import type { World } from '../world/types';
import { describeTools } from './describe-tools';
import { resultText } from './result-text';

/** An MCP server with the world's tools, to connect to any transport. */
export function mcpServer(world: World): Server {
  const { tools: table, description } = requireEngine('mcpServer()', world).blueprint;
  const tools = describeTools('mcpServer()', world).map(({ parameters, ...tool }) => ({
    ...tool,
    inputSchema: parameters,
    annotations: { readOnlyHint: table.get(tool.name)?.readOnly === true },
  }));
  // The low-level server, since the other refuses bad calls before the world can log them.
  const server = new Server(
    { name: 'agent-scenarios', version: '1' },
    { capabilities: { tools: {} }, instructions: description },
  );
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    const call = await world.call(params.name, params.arguments);
    return { content: [{ type: 'text', text: resultText(call) }], isError: call.status !== 'ok' };
  });
  return server;
}
