import { tool, type Tool } from '@openai/agents';
import type { World } from '../world/types';
import { describeTools } from './describe-tools';
import { resultText } from './result-text';

/** `tools` for an `Agent` of the OpenAI Agents SDK. */
export function agentsTools(world: World): Tool[] {
  return describeTools('agentsTools()', world).map(({ name, description, parameters }) =>
    Object.assign(
      tool({
        name,
        description,
        // The SDK's type asks for keywords that a non-strict schema need not have.
        parameters: parameters as never,
        strict: false,
        execute: async (args: unknown) => resultText(await world.call(name, args)),
      }),
      // `tool()` turns a-b into a_b, though the API takes both. Prompts and scripts use the name that the world has.
      { name },
    ),
  );
}
