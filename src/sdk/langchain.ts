import type { DynamicStructuredTool, StructuredToolInterface } from '@langchain/core/tools';
import { isRecord } from '../util/json/json';
import type { World } from '../core/world/types';
import { callWithId } from './call-with-id';
import { checkCall } from './check-call';
import { describeTools, noteOffers, zodSchemaOf, type ToolDescription } from './describe-tools';
import { imported } from './import-sdks';
import { loadSdk, needsSdk } from './load-sdk';
import { textOrThrow } from './result-text';

export { realTools } from './real/langchain';

type Tools = typeof import('@langchain/core/tools');
type Schemas = typeof import('@langchain/core/utils/json_schema');

const PLACE = 'langchainTools()';
const tools = loadSdk<Tools>('@langchain/core/tools');
const schemas = loadSdk<Schemas>('@langchain/core/utils/json_schema');

/** `tools` for LangChain's `createAgent` and `bindTools`, and for LangGraph's `ToolNode`. */
export function langchainTools(world: World): StructuredToolInterface[] {
  // Before `toJsonSchema` came, a tool's JSON Schema was dropped without a word.
  if (!tools || !schemas?.toJsonSchema) throw needsSdk(PLACE, '@langchain/core', '0.3.44');
  const sdk = { ...(imported<Tools>('langchain tools') ?? tools), ...schemas };
  return describeTools(PLACE, world).map((tool) => langchainTool(sdk, world, asItsOwn(sdk, world, tool)));
}

/** LangChain closes the objects of a zod schema, and counts on that when a `responseFormat` makes every tool strict. */
function asItsOwn({ toJsonSchema }: Schemas, world: World, tool: ToolDescription): ToolDescription {
  const zod = zodSchemaOf(world, tool.name) as import('zod').ZodType | undefined;
  try {
    // A copy, since the converter hands out one object for every run.
    const parameters = zod && (JSON.parse(JSON.stringify(toJsonSchema(zod))) as ToolDescription['parameters']);
    return parameters?.type === 'object' ? { ...tool, parameters } : tool;
  } catch {
    // It cannot describe every schema that the world can.
    return tool;
  }
}

/**
 * LangChain checks arguments against the JSON Schema, which has lost the flags of patterns, coercions and the like.
 * Here the world's schema gives the verdict, and LangChain at most the wording.
 */
function langchainTool(sdk: Tools & Schemas, world: World, described: ToolDescription): DynamicStructuredTool {
  const { name, description, parameters: schema } = described;
  const func = async (args: unknown, _manager?: unknown, config?: unknown) =>
    textOrThrow(await callWithId(world, name, args, idIn(config)));
  // By default, LangChain does not tell the model what was wrong with its arguments.
  const tool = new sdk.DynamicStructuredTool({ name, description, schema, func, verboseParsingErrors: true });
  const ownCall = tool.call;

  async function call(this: DynamicStructuredTool, ...given: Parameters<typeof ownCall>): Promise<unknown> {
    const [input, config] = given as unknown[];
    const { args, id } = isRecord(input) && input.type === 'tool_call' ? input : { args: input, id: idIn(config) };
    const checked = await checkCall(PLACE, world, name, args);
    const refused = checked.invalid ? refusedPaths(sdk, schema, args) : [];

    if (checked.invalid && refused?.length !== 0) {
      const { message, paths } = checked.invalid;
      await checked.turnDown();
      const isRight = refused?.every((place) => paths.some((path) => overlap(place, path)));
      if (isRight) return ownCall.apply(this, given).catch(throwWithoutPaths);
      const text = `Received tool input did not match expected schema\nDetails: ${message}`;
      throwWithoutPaths(new sdk.ToolInputParsingException(text, JSON.stringify(input)));
    }
    // A view of the tool, so that callbacks and whatever else the agent has set on it still apply.
    const unchecked = Object.assign(Object.create(this) as DynamicStructuredTool, {
      schema: {},
      // The agent may have wrapped `func`, in which case it is the one to reach the world.
      ...(this.func === func && { func: async () => textOrThrow(await checked.make(id)) }),
    });
    return ownCall.apply(unchecked, given);
  }
  return noteOffers(world, name, Object.assign(tool, { call }), 'description');
}

const idIn = (config: unknown) => (Object(config) as { toolCall?: { id?: unknown } }).toolCall?.id;

/** `createAgent` sends this error's stack to the model, and a recording with one machine's paths replays on no other. */
function throwWithoutPaths(error: Error): never {
  throw Object.assign(error, { stack: `${String(error)}\n    at langchainTools` });
}

/** The paths of the arguments that LangChain would refuse, or `undefined` if it cannot read the schema. */
function refusedPaths({ Validator }: Schemas, schema: object, args: unknown): string[][] | undefined {
  try {
    const { errors } = new Validator(schema).validate(args);
    return errors.map(({ instanceLocation }) => instanceLocation.split('/').slice(1).map(decodeURI));
  } catch {
    return undefined;
  }
}

/** Whether one path leads into the other. Validators differ on whether a missing field or its object is at fault. */
function overlap(one: readonly string[], other: readonly string[]): boolean {
  return one.every((step, depth) => depth >= other.length || step === other[depth]);
}
