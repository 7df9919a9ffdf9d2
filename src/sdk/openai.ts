import { messageOf } from '../util/text/message-of';
import { UsageError } from '../util/text/usage-error';
import type { World } from '../core/world/types';
import { resultText } from './result-text';
import { worldTools, type ToolDescription, type WorldTool } from './world-tools';

export { resultText };

const described = ({ name, description, parameters }: WorldTool) => ({ name, description, parameters });

/**
 * A world's tools, for `chat.completions.create` and `chat.completions.parse`. Answer each call with `resultText`.
 *
 * @example
 * const { choices } = await client.chat.completions.create({ model, messages, tools: chatTools(world) });
 */
export function chatTools(world: World): { type: 'function'; function: ToolDescription }[] {
  return worldTools('chatTools()', world).map((tool) => ({ type: 'function', function: strictOnDemand(tool) }));
}

/** `parse` takes only strict tools, and is alone in asking whether one is. `create` sends a tool as it finds it. */
function strictOnDemand(tool: WorldTool): ToolDescription {
  const sent = described(tool);
  const set = (value: unknown) => Object.defineProperty(sent, 'strict', { value, enumerable: true, writable: true });
  function get() {
    sent.parameters = strictSchema(tool);
    set(true);
    return true;
  }
  return Object.defineProperty(sent, 'strict', { get, set, configurable: true });
}

function strictSchema({ name, parameters, zod }: WorldTool): ToolDescription['parameters'] {
  const { zodFunction } = require('openai/helpers/zod') as typeof import('openai/helpers/zod');
  const { toStrictJsonSchema } = require('openai/lib/transform') as typeof import('openai/lib/transform');
  try {
    const schema = zod ? zodFunction({ name, parameters: zod }).function.parameters : toStrictJsonSchema(parameters);
    return schema as ToolDescription['parameters'];
  } catch (error) {
    throw new UsageError(`chatTools(): the schema of ${name} has no strict form. ${messageOf(error)}`);
  }
}

/**
 * A world's tools, for `chat.completions.runTools`. A tool's error goes back to the model, and does not end the run.
 *
 * @example
 * const reply = await client.chat.completions.runTools({ model, messages, tools: runnableTools(world) }).finalContent();
 */
export function runnableTools(
  world: World,
): { type: 'function'; function: ToolDescription & { function(args: string): Promise<string> } }[] {
  return worldTools('runnableTools()', world).map((tool) => ({
    type: 'function',
    function: { ...described(tool), function: async (args) => resultText(await world.call(tool.name, args)) },
  }));
}

/**
 * A world's tools, for `responses.create`. They are not strict, which would make every optional argument required.
 *
 * @example
 * const { output } = await client.responses.create({ model, input: request, tools: responsesTools(world) });
 */
export function responsesTools(world: World): (ToolDescription & { type: 'function'; strict: false })[] {
  return worldTools('responsesTools()', world).map((tool) => ({ type: 'function', ...described(tool), strict: false }));
}
