import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { CallToolResult, Tool } from '@modelcontextprotocol/sdk/types.js';
import { unguarded } from '../../core/world/guard';
import { checkOptions, kinds } from '../../util/json/check-options';
import { isRecord } from '../../util/json/json';
import { messageOf } from '../../util/text/message-of';
import { redact } from '../../util/text/secrets';
import { PACKAGE_ROOT } from '../../util/text/package-root';
import { UsageError } from '../../util/text/usage-error';
import { spareFolder } from '../../core/world/current-world';
import { worldInUse, type Engine } from '../../core/world/engine';
import { isRefusal } from '../../core/world/refusal';
import { declareTools, PLACE, type RealTools, type RealToolsOptions, type UntypedArgs } from './declare-tools';
import { asDeclared } from './mcp-guard';
import { connectTo, type McpClient, type McpServerConfig } from './mcp-client';

const LISTING_MS = 30_000;
/** The longest that a timer takes. A call is limited by its run's `timeoutMs`. */
const NO_LIMIT_MS = 2 ** 31 - 1;

const STARTING = { command: kinds.text, args: kinds.texts, env: kinds.record, cwd: kinds.text };
const CONNECTING = { url: kinds.text, headers: kinds.record };

/**
 * The tools of an MCP server, for `defineWorld`. Each run gets its own server or connection.
 * If `server` is a function, it is called for each run, and once as the file loads.
 *
 * @example
 * const files = folderStore({ from: 'fixtures/notes' });
 * const server = () => ({ command: 'npx', args: ['--no', 'mcp-server-filesystem', files.path] });
 * const notes = defineWorld({ stores: { files }, tools: realTools(server, { real: 'all' }) });
 */
export function realTools<State = unknown>(
  server: McpServerConfig | (() => McpServerConfig),
  options: RealToolsOptions<UntypedArgs, NoInfer<State>>,
): RealTools<UntypedArgs, State> {
  const configOf = () => checked(typeof server === 'function' ? server() : server);
  const configs = new WeakMap<Engine, McpServerConfig>();
  const clients = new WeakMap<Engine, Promise<McpClient>>();

  function clientOf(engine: Engine, config: McpServerConfig): Promise<McpClient> {
    const known = clients.get(engine);
    if (known) return known;
    const connecting = connectTo(config);
    connecting.catch((error: unknown) => isRefusal((error as Error).cause) || engine.fail(messageOf(error)));
    engine.onClose(() => unguarded(async () => (await connecting).close()));
    clients.set(engine, connecting);
    return connecting;
  }

  function call({ name, annotations }: Tool, args: unknown): Promise<CallToolResult> {
    const engine = worldInUse.get() as Engine;
    const config = configs.get(engine) ?? configOf();
    configs.set(engine, config);
    return asDeclared(config, annotations?.readOnlyHint === true, async () => {
      const client = await clientOf(engine, config);
      const request = { name, arguments: args as Record<string, unknown> };
      const result = (await client.callTool(request, { timeout: NO_LIMIT_MS })) as CallToolResult;
      if (result.isError) throw Object.assign(new Error(textOf(result) ?? JSON.stringify(result.content)), { result });
      return result;
    });
  }

  const tools = unguarded(() => listTools(configOf)).map((listing) => ({
    name: listing.name,
    description: listing.description,
    parameters: listing.inputSchema,
    listing,
    run: (args: unknown) => call(listing, args),
    logged: (result: CallToolResult) => textOf(result) ?? result.structuredContent ?? result.content,
  }));
  return declareTools(tools, options) as RealTools<UntypedArgs, State>;
}

function checked(server: unknown): McpServerConfig {
  const hasUrl = isRecord(server) && 'url' in server;
  checkOptions(PLACE, server, hasUrl ? CONNECTING : STARTING, [hasUrl ? 'url' : 'command']);
  return server as McpServerConfig;
}

function textOf({ content }: CallToolResult): string | undefined {
  const texts = content.flatMap((part) => (part.type === 'text' ? [part.text] : []));
  return texts.length > 0 && texts.length === content.length ? texts.join('\n') : undefined;
}

function listTools(configOf: () => McpServerConfig): Tool[] {
  // The real modules, since a test may have mocked them for the app.
  const [disk, { spawnSync }] = [process.getBuiltinModule('node:fs'), process.getBuiltinModule('node:child_process')];
  const folder = disk.mkdtempSync(join(tmpdir(), 'agent-scenarios-'));
  try {
    const input = JSON.stringify(spareFolder.run(folder, configOf));
    const program = join(PACKAGE_ROOT, 'dist/sdk/list-mcp-tools.js');
    const options = { input, env: process.env, encoding: 'utf8', timeout: LISTING_MS, maxBuffer: 2 ** 26 } as const;
    const { stdout, stderr } = spawnSync(process.execPath, [program], options);
    const { tools, error } = JSON.parse(stdout || '{}') as { tools?: Tool[]; error?: string };
    if (tools) return tools;
    const problem =
      error ?? (stderr || 'The MCP server listed no tools in 30 seconds. It must run in another process.');
    throw new UsageError(`${PLACE}: ${redact(problem)}`);
  } finally {
    disk.rmSync(folder, { recursive: true, force: true });
  }
}
