import { DynamicStructuredTool, type StructuredToolInterface } from '@langchain/core/tools';
import type { World } from '../world/types';
import { describeTools } from './describe-tools';
import { textOrThrow } from './result-text';

/** `tools` for LangChain's `createAgent` and `bindTools`, and for LangGraph's `ToolNode`. */
export function langchainTools(world: World): StructuredToolInterface[] {
  return describeTools('langchainTools()', world).map(
    ({ name, description, parameters: schema }) =>
      new DynamicStructuredTool({
        name,
        description,
        schema,
        // LangChain checks arguments itself, and by default does not tell the model what was wrong with them.
        verboseParsingErrors: true,
        func: async (args: unknown) => textOrThrow(await world.call(name, args)),
      }),
  );
}
