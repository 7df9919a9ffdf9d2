import type { ToolSet } from 'ai' with { 'resolution-mode': 'import' };
import type { World } from '../world/types';
import { describeTools } from './describe-tools';

/**
 * What the SDK's `jsonSchema()` makes. It is built here because version 7 is ESM only, and this package is CommonJS.
 * With no `validate`, bad arguments reach the world, which logs and refuses them.
 */
function unchecked(jsonSchema: object): object {
  return { [Symbol.for('vercel.ai.schema')]: true, jsonSchema, validate: undefined };
}

/** `tools` for the Vercel AI SDK's `generateText`, `streamText` and agents. */
export function aiTools(world: World): ToolSet {
  const tools = describeTools('aiTools()', world).map(({ name, description, parameters }) => {
    async function execute(args: unknown) {
      const { status, result = null, error } = await world.call(name, args);
      if (status !== 'ok') throw new Error(error);
      return result;
    }
    return [name, { description, inputSchema: unchecked(parameters), strict: false, execute }];
  });
  return Object.fromEntries(tools) as ToolSet;
}
