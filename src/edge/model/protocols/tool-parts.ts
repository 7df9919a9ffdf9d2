// A request's tools and their results. Each API has a form of its own for a result, and no two can be mistaken for each other.
import { isList, isRecord, type Json, type JsonObject } from '../../../util/json/json';
import type { Path } from '../../../util/json/path';
import { argumentsIn, recordIn, recordsIn, stringIn, textIn } from './loose';
import type { Protocol } from './protocol';

/** What an app has told its model of a call. */
export interface ToolResult {
  callId: string;
  text: string;
  /** Absent where the API has no way to say. */
  isError?: boolean;
  /** To its part of the request. */
  path: Path;
  /** That part, saying something else. */
  retold(text: string, isError: boolean): JsonObject;
}

type Reading = Omit<ToolResult, 'path'>;

const REJECTED = 'Tool execution denied.';

function readResult(part: JsonObject): Reading | undefined {
  const { type, role, functionResponse, toolResult } = part;
  if (type === 'tool_result')
    return {
      callId: stringIn(part.tool_use_id),
      text: textIn(part.content),
      isError: part.is_error === true,
      retold: (content, isError) => ({ ...part, content, ...(isError && { is_error: true }) }),
    };
  if (stringIn(type).endsWith('_call_output'))
    return { callId: stringIn(part.call_id), text: contentIn(part.output), retold: (output) => ({ ...part, output }) };
  if (type === 'tool-result') {
    const { type: kind, value, reason = REJECTED } = recordIn(part.output);
    return {
      callId: stringIn(part.toolCallId),
      text: kind === 'content' ? textIn(value) : argumentsIn(kind === 'execution-denied' ? reason : value),
      isError: stringIn(kind).startsWith('error-'),
      retold: (text, isError) => ({ ...part, output: { type: isError ? 'error-text' : 'text', value: text } }),
    };
  }
  if (isRecord(functionResponse)) return readFunctionResponse(part, functionResponse);
  if (isRecord(toolResult))
    return {
      callId: stringIn(toolResult.toolUseId),
      text: recordsIn(toolResult.content)
        .map(({ text, json }) => argumentsIn(text ?? json))
        .join(''),
      ...(toolResult.status !== undefined && { isError: toolResult.status === 'error' }),
      // Only some models take a status.
      retold: (text) => ({ toolResult: { ...toolResult, content: [{ text }] } }),
    };
  if (role !== 'tool' && role !== 'function') return undefined;
  return {
    callId: stringIn(part.tool_call_id),
    text: contentIn(part.content),
    retold: (content) => ({ ...part, content }),
  };
}

const contentIn = (content: Json | undefined) => (isList(content) ? textIn(content) : argumentsIn(content));

/** Gemini's result must be an object. Its API names `output` and `error`, and SDKs also use `content` and `result`. */
function readFunctionResponse(part: JsonObject, result: JsonObject): Reading {
  const { name: _, ...fields } = recordIn(result.response);
  const [[field = '', value] = [], another] = Object.entries(fields);
  const isWrapped = !another && ['output', 'error', 'content', 'result'].includes(field);
  return {
    callId: stringIn(result.id),
    text: argumentsIn(isWrapped ? value : result.response),
    ...(isWrapped && field === 'error' && { isError: true }),
    retold: (text, isError) => ({
      ...part,
      functionResponse: { ...result, response: { [isError ? 'error' : 'output']: text } },
    }),
  };
}

/** In order, and in groups: those that follow one another answer one response. */
export function resultsIn({ conversation }: Protocol, request: JsonObject): ToolResult[][] {
  const groups: ToolResult[][] = [[]];
  const messages = request[conversation];
  for (const [at, message] of (isList(messages) ? messages : []).map(recordIn).entries()) {
    const field = message.parts ? 'parts' : 'content';
    const parts = message[field];
    const inParts = (isList(parts) ? parts : []).flatMap((part, position) => {
      const reading = readResult(recordIn(part));
      return reading ? { ...reading, path: [conversation, at, field, position] } : [];
    });
    const whole = inParts.length === 0 && readResult(message);
    const found = whole ? [{ ...whole, path: [conversation, at] }] : inParts;
    if (found.length > 0) groups.at(-1)?.push(...found);
    else if (groups.at(-1)?.length) groups.push([]);
  }
  return groups.filter((group) => group.length > 0);
}

const SCHEMA_FIELDS = ['parameters', 'input_schema', 'inputSchema', 'parametersJsonSchema'];

/** The JSON Schema of the arguments of a tool that the request offers. */
export function schemaIn(request: JsonObject, name: string): JsonObject | undefined {
  function search(value: Json | undefined): JsonObject[] {
    if (isList(value)) return value.flatMap(search);
    if (!isRecord(value)) return [];
    const schema = SCHEMA_FIELDS.map((field) => value[field]).find((each) => isRecord(each));
    if (!schema) return Object.values(value).flatMap(search);
    // Bedrock has it one level down.
    return value.name === name ? [recordIn(recordIn(schema).json ?? schema)] : [];
  }
  const loaded = recordsIn(request.input).map(({ tools = null }) => tools);
  const [schema] = [request.tools, request.functions, request.toolConfig, loaded].flatMap(search);
  // Gemini writes types in capitals.
  const lowered = (key: string, value: unknown) =>
    key === 'type' && typeof value === 'string' ? value.toLowerCase() : value;
  return schema && (JSON.parse(JSON.stringify(schema), lowered) as JsonObject);
}
