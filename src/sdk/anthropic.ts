import type { World } from '../core/world/types';
import { forAnthropic } from './anthropic-schema';
import { resultText, textOrThrow } from './result-text';
import { worldTools, type ObjectSchema } from './world-tools';

export { resultText };

interface AnthropicTool {
  name: string;
  description: string;
  input_schema: ObjectSchema;
  parse(input: unknown): unknown;
  run(input: unknown, context?: Partial<Record<'toolUse' | 'toolUseBlock', { id: string }>>): Promise<string>;
}

/**
 * A world's tools, for `beta.messages.toolRunner`, and for `messages.create` in a loop of your own.
 *
 * @example
 * const messages = [{ role: 'user', content: request }];
 * const reply = await client.beta.messages.toolRunner({ model, max_tokens: 1024, messages, tools: anthropicTools(world) });
 */
export function anthropicTools(world: World): AnthropicTool[] {
  return worldTools('anthropicTools()', world).map(({ name, description, parameters, call }) => ({
    name,
    description,
    input_schema: forAnthropic(parameters),
    // Bad arguments are for the world to log and refuse.
    parse: (input) => input,
    // Earlier versions of the SDK pass `toolUseBlock`.
    run: async (input, context) => textOrThrow(await call(input, (context?.toolUse ?? context?.toolUseBlock)?.id)),
  }));
}
