import type { World } from '../world/types';
import { describeTools, type ToolDescription } from './describe-tools';
import { resultText } from './result-text';

export { resultText };

/** `tools` for `chat.completions.create`. Answer each call with `resultText(await world.call(name, args))`. */
export function chatTools(world: World): { type: 'function'; function: ToolDescription }[] {
  return describeTools('chatTools()', world).map((tool) => ({ type: 'function', function: tool }));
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
