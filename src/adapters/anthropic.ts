import type { World } from '../world/types';
import { forAnthropic } from './anthropic-schema';
import { describeTools, type ObjectSchema } from './describe-tools';
import { resultText, textOrThrow } from './result-text';

export { resultText };

interface AnthropicTool {
  name: string;
  description: string;
  input_schema: ObjectSchema;
  parse(input: unknown): unknown;
  run(input: unknown): Promise<string>;
}

/** `tools` for `beta.messages.toolRunner`, and for `messages.create` in a loop of your own. */
export function anthropicTools(world: World): AnthropicTool[] {
  return describeTools('anthropicTools()', world).map(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: forAnthropic(parameters),
    // Bad arguments are for the world to log and refuse.
    parse: (input) => input,
    run: async (input) => textOrThrow(await world.call(name, input)),
  }));
}
