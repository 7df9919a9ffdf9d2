import type { ToolSet } from 'ai' with { 'resolution-mode': 'import' };
import { copyJson } from '../util/json/copy-json';
import type { JsonObject } from '../util/json/json';
import { readArguments } from '../core/tools/read-arguments';
import { hasReturned, requireEngine } from '../core/world/expose';
import type { World } from '../core/world/types';
import { loadSdk, needsSdk } from './load-sdk';
import { asSent, worldTools, type WorldTool } from './world-tools';

export { realTools } from './real/ai';

const PLACE = 'aiTools()';

/**
 * A world's tools, for the Vercel AI SDK's `generateText`, `streamText` and agents.
 *
 * @example
 * const agent = async ({ world, request }) =>
 *   (await generateText({ model, prompt: request, tools: aiTools(world), stopWhen: stepCountIs(10) })).text;
 */
export function aiTools(world: World): ToolSet {
  // Version 4 looks for the schema under another name. With no `ai` in reach, another package may have its own copy.
  const installed = loadSdk<{ version: string }>('ai/package.json');
  if (installed && parseInt(installed.version) < 5) throw needsSdk(PLACE, 'ai', '5');
  return Object.fromEntries(worldTools(PLACE, world).map((tool) => [tool.name, aiTool(world, tool)])) as ToolSet;
}

function aiTool(world: World, tool: WorldTool): object {
  let offered = false;

  // What the SDK's `jsonSchema()` makes. It is built here because version 7 is ESM only, and this package is CommonJS.
  const inputSchema = {
    [Symbol.for('vercel.ai.schema')]: true,
    // Version 5 asks for this mark too.
    [Symbol.for('vercel.ai.validator')]: true,
    get jsonSchema() {
      offered = true;
      return tool.parameters;
    },
    // Only a failure here leads to `experimental_repairToolCall`, and keeps a bad call from `needsApproval`.
    async validate(value: unknown) {
      const error = await problemWith(tool, value);
      // Not the schema's output: the SDK passes this on to `execute`, and repeats it to the model.
      if (error === undefined) return { success: true, value };
      // Until a model has been offered the tool, the SDK is checking the calls in a conversation's history.
      if (offered) requireEngine(PLACE, world).report({ kind: 'invalid', name: tool.name, args: asSent(value), error });
      return { success: false, error: new Error(error) };
    },
  };

  async function execute(args: unknown, options?: { toolCallId?: unknown }) {
    const call = await tool.call(args, options?.toolCallId);
    if (!hasReturned(call)) throw new Error(call.error);
    return call.result ?? null;
  }
  return { description: tool.description, inputSchema, strict: false, execute };
}

/** Why the world would refuse these arguments, if it would. */
async function problemWith({ name, declared }: WorldTool, parsed: unknown): Promise<string | undefined> {
  const { args, problem } = readArguments(asSent(parsed));
  if (problem !== undefined) return problem;
  const validation = await declared.parameters.validate(copyJson(args, { subject: 'The value' }) as JsonObject);
  return 'problem' in validation ? `Invalid arguments for ${name}: ${validation.problem}` : undefined;
}
