import type { World } from '../core/world/types';
import { forAnthropic } from './anthropic-schema';
import { callWithId } from './call-with-id';
import { describeTools, type ObjectSchema } from './describe-tools';
import { resultText, textOrThrow } from './result-text';

export { resultText };

interface AnthropicTool {
  name: string;
  description: string;
  input_schema: ObjectSchema;
  parse(input: unknown): unknown;
  run(input: unknown, context?: Partial<Record<'toolUse' | 'toolUseBlock', { id: string }>>): Promise<string>;
}

/** `tools` for `beta.messages.toolRunner`, and for `messages.create` in a loop of your own. */
export function anthropicTools(world: World): AnthropicTool[] {
  return describeTools('anthropicTools()', world).map(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: forAnthropic(parameters),
    // Bad arguments are for the world to log and refuse.
    parse: (input) => input,
    // The second is its name in earlier versions.
    run: async (input, context) =>
      textOrThrow(await callWithId(world, name, input, (context?.toolUse ?? context?.toolUseBlock)?.id)),
  }));
}
