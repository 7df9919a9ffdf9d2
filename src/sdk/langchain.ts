import type { DynamicStructuredTool, StructuredToolInterface, ToolRunnableConfig } from '@langchain/core/tools';
import type { World } from '../core/world/types';
import { imported } from './import-sdks';
import { loadSdk, needsSdk } from './load-sdk';
import { textOrThrow } from './result-text';
import { worldTools, type ObjectSchema, type WorldTool } from './world-tools';

export { realTools } from './real/langchain';

type Tools = typeof import('@langchain/core/tools');
type Schemas = typeof import('@langchain/core/utils/json_schema');

const PLACE = 'langchainTools()';
const tools = loadSdk<Tools>('@langchain/core/tools');
const schemas = loadSdk<Schemas>('@langchain/core/utils/json_schema');

/**
 * A world's tools, for LangChain's `createAgent` and `bindTools`, and for LangGraph's `ToolNode`.
 *
 * @example
 * const agent = ({ world, request }) =>
 *   createAgent({ model, tools: langchainTools(world) }).invoke({ messages: [{ role: 'user', content: request }] });
 */
export function langchainTools(world: World): StructuredToolInterface[] {
  // Before `toJsonSchema` came, a tool's JSON Schema was dropped without a word.
  if (!tools || !schemas?.toJsonSchema) throw needsSdk(PLACE, '@langchain/core', '0.3.44');
  const sdk = { ...(imported<Tools>('langchain tools') ?? tools), ...schemas };
  return worldTools(PLACE, world).map((tool) => langchainTool(sdk, tool, schemaOf(schemas, tool)));
}

/** LangChain closes the objects of a zod schema, and counts on that when a `responseFormat` makes every tool strict. */
function schemaOf({ toJsonSchema }: Schemas, { zod, parameters }: WorldTool): ObjectSchema {
  try {
    // A copy, since the converter hands out one object for every run.
    const converted = zod && (JSON.parse(JSON.stringify(toJsonSchema(zod))) as ObjectSchema);
    return converted?.type === 'object' ? converted : parameters;
  } catch {
    // LangChain cannot describe every schema that the world can.
    return parameters;
  }
}

/**
 * Why the arguments are invalid, in the words that the model would get from a tool of LangChain's own. It is the
 * world's `problem` where LangChain would blame an argument that is good, and `undefined` where LangChain sees no fault.
 */
function detailsOf({ Validator }: Schemas, schema: object, args: unknown, problem = ''): string | undefined {
  try {
    const { errors } = new Validator(schema).validate(args);
    if (errors.length === 0) return undefined;
    const agrees = errors.every(({ instanceLocation }) => problem.includes(` ${instanceLocation.split('/')[1] ?? ''}`));
    return agrees ? errors.map(({ keywordLocation, error }) => `${keywordLocation}: ${error}`).join('\n') : problem;
  } catch {
    // LangChain cannot read every pattern that the world can.
    return problem;
  }
}

function langchainTool(sdk: Tools & Schemas, { name, description, call }: WorldTool, schema: ObjectSchema) {
  async function func(args: unknown, _manager?: unknown, config?: ToolRunnableConfig) {
    const made = await call(args, config?.toolCall?.id);
    const details = made.status === 'invalid' ? detailsOf(sdk, schema, args, made.error) : undefined;
    if (details === undefined) return textOrThrow(made);
    const message = `Received tool input did not match expected schema\nDetails: ${details}`;
    const error = new sdk.ToolInputParsingException(message, JSON.stringify(args));
    // `createAgent` sends this error's stack to the model, and a recording with one machine's paths replays on no other.
    throw Object.assign(error, { stack: `${String(error)}\n    at langchainTools` });
  }
  const tool = new sdk.DynamicStructuredTool({ name, description, schema, func });
  const checkedCall = tool.call;

  // Only the world checks the arguments. The JSON Schema has lost the flags of patterns, coercions and the like.
  function uncheckedCall(this: DynamicStructuredTool, ...given: Parameters<typeof checkedCall>): Promise<unknown> {
    // A view of the tool, so that callbacks and whatever else the agent has set on it still apply.
    return checkedCall.apply(Object.create(this, { schema: { value: {} } }), given);
  }
  return Object.assign(tool, { call: uncheckedCall });
}
