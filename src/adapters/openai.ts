import type { World } from '../world/types';
import { describeTools, type ToolDescription } from './describe-tools';
import { resultText } from './result-text';
import { describeStrictTools, isStrict, type StrictOption } from './strict-schema';

export { resultText };

/**
 * `tools` for `chat.completions.create`, and with `strict` for `chat.completions.parse`.
 * Answer each call with `resultText(await world.call(name, args))`.
 */
export function chatTools(
  world: World,
  options: StrictOption = {},
): { type: 'function'; function: ToolDescription & { strict?: true } }[] {
  const place = 'chatTools()';
  const tools = isStrict(place, options)
    ? describeStrictTools(place, world).map((tool) => ({ ...tool, strict: true as const }))
    : describeTools(place, world);
  return tools.map((tool) => ({ type: 'function', function: tool }));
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

/** `tools` for `responses.create`, and with `strict` for `responses.parse`. Strict mode has no optional arguments. */
export function responsesTools(
  world: World,
  options: StrictOption = {},
): (ToolDescription & { type: 'function'; strict: boolean })[] {
  const place = 'responsesTools()';
  const strict = isStrict(place, options);
  const tools = strict ? describeStrictTools(place, world) : describeTools(place, world);
  return tools.map((tool) => ({ type: 'function', ...tool, strict }));
}
