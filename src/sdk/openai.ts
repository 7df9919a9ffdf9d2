import { messageOf } from '../util/text/message-of';
import { UsageError } from '../util/text/usage-error';
import type { World } from '../core/world/types';
import { describeTools, zodSchemaOf, type ToolDescription } from './describe-tools';
import { resultText } from './result-text';

export { resultText };

/**
 * `tools` for `chat.completions.create` and `chat.completions.parse`.
 * Answer each call with `resultText(await world.call(name, args))`.
 */
export function chatTools(world: World): { type: 'function'; function: ToolDescription }[] {
  return describeTools('chatTools()', world).map((tool) => ({
    type: 'function',
    function: strictOnDemand(world, tool),
  }));
}

/** `parse` takes only strict tools, and is alone in asking whether one is. `create` sends a tool as it finds it. */
function strictOnDemand(world: World, tool: ToolDescription): ToolDescription {
  const settle = (strict: unknown) => {
    Object.defineProperty(tool, 'strict', { value: strict, enumerable: true, writable: true });
    return strict;
  };
  const get = () => ((tool.parameters = strictSchema(world, tool)), settle(true));
  return Object.defineProperty(tool, 'strict', { get, set: settle, configurable: true });
}

function strictSchema(world: World, { name, parameters }: ToolDescription): ToolDescription['parameters'] {
  const { zodFunction } = require('openai/helpers/zod') as typeof import('openai/helpers/zod');
  const { toStrictJsonSchema } = require('openai/lib/transform') as typeof import('openai/lib/transform');
  const zod = zodSchemaOf(world, name) as import('zod').ZodType | undefined;
  try {
    const schema = zod ? zodFunction({ name, parameters: zod }).function.parameters : toStrictJsonSchema(parameters);
    return schema as ToolDescription['parameters'];
  } catch (error) {
    throw new UsageError(`chatTools(): the schema of ${name} has no strict form. ${messageOf(error)}`);
  }
}

/** `tools` for `chat.completions.runTools`. A tool's error goes back to the model, and does not end the run. */
export function runnableTools(
  world: World,
): { type: 'function'; function: ToolDescription & { function(args: string): Promise<string> } }[] {
  return describeTools('runnableTools()', world).map((tool) => ({
    type: 'function',
    function: { ...tool, function: async (args) => resultText(await world.call(tool.name, args)) },
  }));
}

/** `tools` for `responses.create`. Not strict, which would make every optional argument a required one. */
export function responsesTools(world: World): (ToolDescription & { type: 'function'; strict: false })[] {
  return describeTools('responsesTools()', world).map((tool) => ({ type: 'function', ...tool, strict: false }));
}
