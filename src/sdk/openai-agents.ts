import type { Tool } from '@openai/agents';
import type { World } from '../core/world/types';
import { callWithId } from './call-with-id';
import { describeTools, noteOffers } from './describe-tools';
import { imported } from './import-sdks';
import { loadSdk, needsSdk } from './load-sdk';
import { resultText } from './result-text';

export { realTools } from './real/openai-agents';

const required = loadSdk<typeof import('@openai/agents')>('@openai/agents');

/** `tools` for an `Agent` of the OpenAI Agents SDK. */
export function agentsTools(world: World): Tool[] {
  const sdk = imported<typeof required>('agents') ?? required;
  if (!sdk) throw needsSdk('agentsTools()', '@openai/agents', '0.1');
  return describeTools('agentsTools()', world)
    .map(({ name, description, parameters }) =>
      Object.assign(
        sdk.tool({
          name,
          description,
          // The SDK's type asks for keywords that a non-strict schema need not have.
          parameters: parameters as never,
          strict: false,
          execute: async (args: unknown, _context, details) =>
            resultText(await callWithId(world, name, args, details?.toolCall?.callId)),
        }),
        // `tool()` turns a-b into a_b, though the API takes both. Prompts and scripts use the name that the world has.
        { name },
      ),
    )
    .map((tool) => noteOffers(world, tool.name, tool, 'description'));
}
