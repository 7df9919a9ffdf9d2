// The tools that a request makes known to its model, in every API.
import { memoizeWeakly } from '../../../util/memoize';
import { isRecord, type Json, type JsonObject } from '../../../util/json/json';
import { recordIn, recordsIn, stringIn } from './loose';
import type { RequestedCall } from './protocol';

/** `name` has a dot after any namespace. A provider's own tool may have only its type for a name. */
type OfferedTool = { name: string; definition: JsonObject };

/** The request's own list comes first, and then each tool that its conversation adds. */
function offeredIn(request: JsonObject): OfferedTool[] {
  const { tools, functions, toolConfig, input, messages } = request;
  const listed = [tools, functions, recordIn(toolConfig).tools].flatMap(recordsIn);
  return [...listed, ...recordsIn(input ?? messages).flatMap(addedBy)].flatMap(readTool);
}

/**
 * Tools come with a tool search, an MCP server's listing, OpenAI's `additional_tools` and `configuration_update`,
 * Anthropic's and Bedrock's tool additions, and Gemini's `system_input`.
 */
const addedBy = memoizeWeakly((entry: JsonObject): JsonObject[] => {
  const { add, replace } = recordIn(entry.tools);
  const { tool } = entry.type === 'tool_addition' ? entry : recordIn(entry.toolAddition);
  const changes = recordsIn([add ?? replace ?? entry.added_tools ?? tool ?? null].flat());
  const inParts = [entry.content, entry.tool_changes].flatMap(recordsIn).flatMap(addedBy);
  return [
    ...recordsIn(entry.tools),
    ...changes.map((each) => recordIn(each.definition ?? each.reference ?? each)),
    ...inParts,
  ];
});

function readTool(tool: JsonObject): OfferedTool[] {
  const type = stringIn(tool.type);
  if (type === 'namespace')
    return recordsIn(tool.tools)
      .flatMap(readTool)
      .map((member) => ({ ...member, name: `${stringIn(tool.name)}.${member.name}` }));
  const definition = recordIn(tool.function ?? tool.custom ?? tool.toolSpec ?? tool.systemTool ?? tool);
  // The name of Gemini's `mcp_server` is the server's, and not a tool's.
  const name = type === 'mcp_server' ? 'mcp' : stringIn(definition.name) || type;
  if (name !== '') return [{ name: tool.namespace ? `${stringIn(tool.namespace)}.${name}` : name, definition }];
  // Gemini's entry has a field for each kind of tool. Bedrock's list also holds the marks of its cache.
  return Object.entries(tool).flatMap(([field, value]) => {
    const kind = field.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
    if (kind === 'function_declarations') return recordsIn(value).flatMap(readTool);
    return kind === 'cache_point' ? [] : { name: kind, definition: recordIn(value) };
  });
}

export const toolsIn = (request: JsonObject): string[] => [...new Set(offeredIn(request).map(({ name }) => name))];

/** A scripted call as a model would make it: with the namespace of its tool, and as text if that is a custom one. */
export function asOffered(call: RequestedCall, request: JsonObject): RequestedCall {
  const all = offeredIn(request);
  const tool =
    all.findLast(({ name }) => name === call.name) ?? all.findLast(({ definition }) => definition.name === call.name);
  const name = stringIn(tool?.definition.name) || call.name;
  const namespace = tool?.name.slice(0, -name.length - 1);
  return {
    ...call,
    ...(namespace && tool?.name.endsWith(`.${name}`) && { name, namespace }),
    ...(tool?.definition.type === 'custom' && { isText: true }),
  };
}

/** The JSON Schema of a tool's arguments, by the request's latest definition of that tool. */
export function schemaIn(request: JsonObject, name: string): JsonObject | undefined {
  const schema = offeredIn(request)
    .filter((tool) => tool.name === name)
    .map(({ definition: d }) => d.parameters ?? d.input_schema ?? d.inputSchema ?? d.parametersJsonSchema)
    .findLast((each) => isRecord(each));
  // Bedrock has the schema one level down, and Gemini writes types in capitals.
  const lowered = (key: string, value: Json) =>
    key === 'type' && typeof value === 'string' ? value.toLowerCase() : value;
  return schema && (JSON.parse(JSON.stringify(recordIn(schema).json ?? schema), lowered) as JsonObject);
}
