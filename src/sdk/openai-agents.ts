import type { Tool } from '@openai/agents';
import type { World } from '../core/world/types';
import { agentsSdk } from './real/agents-sdk';
import { resultText } from './result-text';
import { worldTools } from './world-tools';

export { realTools } from './real/openai-agents';

const PLACE = 'agentsTools()';

/**
 * A world's tools, for an `Agent` of the OpenAI Agents SDK.
 *
 * @example
 * const agent = async ({ world, request }) =>
 *   (await run(new Agent({ name: 'Support', tools: agentsTools(world) }), request)).finalOutput;
 */
export function agentsTools(world: World): Tool[] {
  const sdk = agentsSdk(PLACE);
  return worldTools(PLACE, world).map(({ name, description, parameters, call }) => {
    const tool = sdk.tool({
      name,
      description,
      // The SDK's type asks for keywords that a non-strict schema need not have.
      parameters: parameters as never,
      strict: false,
      execute: async (args: unknown, _context, details) => resultText(await call(args, details?.toolCall?.callId)),
    });
    // `tool()` turns a-b into a_b, though the API takes both. Prompts and scripts use the name that the world has.
    return Object.assign(tool, { name });
  });
}
