import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { hasReturned, requireEngine } from '../core/world/expose';
import type { OwnTool } from '../core/tools/own-tool';
import type { World } from '../core/world/types';
import { loadSdk, needsSdk } from './load-sdk';
import { resultText } from './result-text';
import { worldTools } from './world-tools';

export { realTools } from './real/mcp';

const servers = loadSdk<typeof import('@modelcontextprotocol/sdk/server/index.js')>(
  '@modelcontextprotocol/sdk/server/index.js',
);
const types = loadSdk<typeof import('@modelcontextprotocol/sdk/types.js')>('@modelcontextprotocol/sdk/types.js');

/**
 * An MCP server with a world's tools, to connect to any transport.
 *
 * @example
 * const [clientSide, serverSide] = InMemoryTransport.createLinkedPair();
 * await mcpServer(world).connect(serverSide);
 * await client.connect(clientSide);
 */
export function mcpServer(world: World): Server {
  if (!servers || !types) throw needsSdk('mcpServer()', '@modelcontextprotocol/sdk', '1.2');
  const engine = requireEngine('mcpServer()', world);
  const tools = worldTools('mcpServer()', world).map(({ name, description, parameters, declared }) => ({
    name,
    description,
    inputSchema: parameters,
    annotations: { readOnlyHint: declared.readOnly === true },
    ...listingOf(declared.own),
  }));
  // The low-level server, since the other refuses bad calls before the world can log them.
  const server = new servers.Server(
    { name: 'agent-scenarios', version: '1' },
    { capabilities: { tools: {} }, instructions: engine.blueprint.description },
  );
  server.setRequestHandler(types.ListToolsRequestSchema, () => ({ tools }));
  server.setRequestHandler(types.CallToolRequestSchema, async ({ params }) => {
    const { record: call, returned, thrown } = await engine.submit(String(params.name), params.arguments);
    // A real server's answer is passed on as it came.
    const answer = hasReturned(call) ? returned : (thrown as { result?: unknown } | undefined)?.result;
    if (answer && engine.blueprint.tools.get(call.name)?.own?.listing) return answer;
    return { content: [{ type: 'text', text: resultText(call) }], isError: !hasReturned(call) };
  });
  return server;
}

/** A client holds each result against the tool's `outputSchema`, which a fake's text cannot meet. */
function listingOf(own: OwnTool | undefined): object | undefined {
  return own?.listing && own.mode === 'fake' ? { ...own.listing, outputSchema: undefined } : own?.listing;
}
