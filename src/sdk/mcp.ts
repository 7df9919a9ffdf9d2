import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { hasReturned, requireEngine } from '../core/world/expose';
import type { OwnTool } from '../core/tools/own-tool';
import type { World } from '../core/world/types';
import { describeTools } from './describe-tools';
import { loadSdk, needsSdk } from './load-sdk';
import { resultText } from './result-text';

export { realTools } from './real/mcp';

const servers = loadSdk<typeof import('@modelcontextprotocol/sdk/server/index.js')>(
  '@modelcontextprotocol/sdk/server/index.js',
);
const types = loadSdk<typeof import('@modelcontextprotocol/sdk/types.js')>('@modelcontextprotocol/sdk/types.js');

/** An MCP server with the world's tools, to connect to any transport. */
export function mcpServer(world: World): Server {
  if (!servers || !types) throw needsSdk('mcpServer()', '@modelcontextprotocol/sdk', '1.2');
  const engine = requireEngine('mcpServer()', world);
  const { tools: table, description } = engine.blueprint;
  const tools = describeTools('mcpServer()', world).map(({ parameters, ...tool }) => ({
    ...tool,
    inputSchema: parameters,
    annotations: { readOnlyHint: table.get(tool.name)?.readOnly === true },
    ...listingOf(table.get(tool.name)?.own),
  }));
  // The low-level server, since the other refuses bad calls before the world can log them.
  const server = new servers.Server(
    { name: 'agent-scenarios', version: '1' },
    { capabilities: { tools: {} }, instructions: description },
  );
  server.setRequestHandler(types.ListToolsRequestSchema, () => ({ tools }));
  server.setRequestHandler(types.CallToolRequestSchema, async ({ params }) => {
    const { record: call, returned, thrown } = await engine.submit(String(params.name), params.arguments);
    // A real server's answer is passed on as it came.
    const answer = hasReturned(call) ? returned : (Object(thrown) as { result?: unknown }).result;
    if (answer && table.get(call.name)?.own?.listing) return answer;
    return { content: [{ type: 'text', text: resultText(call) }], isError: !hasReturned(call) };
  });
  return server;
}

/** A client holds each result against the tool's `outputSchema`, which a fake's text cannot meet. */
function listingOf(own: OwnTool | undefined): object | undefined {
  return own?.listing && own.mode === 'fake' ? { ...own.listing, outputSchema: undefined } : own?.listing;
}
