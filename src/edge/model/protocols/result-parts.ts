// The parts of a message that are tools' results, in every API. No API's form can be mistaken for another's.
import { isList, isRecord, ownField, type Json, type JsonObject } from '../../../util/json/json';
import { argumentsIn, recordIn, recordsIn, stringIn, textIn } from './loose';

type Mark = 'ok' | 'failed' | 'denied';

export interface ResultPart {
  callId?: string;
  /** The tool's name, where the API repeats it. */
  name?: string;
  text: string;
  /** Set only where a field of the API says how the call ended. The result's words never set it. */
  mark?: Mark;
  /** The provider ran the call, and wrote this result. */
  isHosted?: boolean;
  /** The call is still running, and a later result will end it. */
  isPartial?: boolean;
  /** The same part with another text, as a fault sends it. */
  retold(text: string, isError: boolean): JsonObject;
}

type Maybe = Json | undefined;

const markIn = (marks: Record<string, Mark>, value: Maybe) => ownField(marks, stringIn(value));
const markOfFlag = (isError: Maybe) => (typeof isError === 'boolean' ? (isError ? 'failed' : 'ok') : undefined);
const contentIn = (content: Maybe) => (isList(content) ? textIn(content) : argumentsIn(content));
const named = (id: Maybe, name?: Maybe) => ({ callId: stringIn(id) || undefined, name: stringIn(name) || undefined });

export function readResult(part: JsonObject): ResultPart | undefined {
  const { role, functionResponse, toolResult } = part;
  const type = stringIn(part.type);
  if (type.endsWith('_result') && 'call_id' in part) return readStep(part);
  if (type.endsWith('tool_result')) return readBlock(part);
  if (type.endsWith('_call_output') || type === 'tool_search_output') return readOutputItem(part);
  if (type === 'tool-result') return readGatewayResult(part);
  if (type === 'mcp_approval_response' && part.approve === false) {
    const retold = (reason: string) => ({ ...part, reason });
    return { ...named(part.approval_request_id), text: stringIn(part.reason), mark: 'denied', retold };
  }
  if (isRecord(functionResponse)) return readFunctionResponse(part, functionResponse);
  if (isRecord(toolResult)) return readBedrockResult(toolResult);
  if (part.codeExecutionResult ?? part.toolResponse) {
    const { id, outcome, output } = recordIn(part.codeExecutionResult ?? part.toolResponse);
    const mark = markIn({ OUTCOME_FAILED: 'failed', OUTCOME_DEADLINE_EXCEEDED: 'failed' }, outcome);
    return { ...named(id), text: stringIn(output), mark, isHosted: true, retold: () => part };
  }
  // The Vercel AI Gateway's message of this role only holds results and approvals.
  const isHolder = recordsIn(part.content).some((each) => stringIn(each.type).startsWith('tool-'));
  if ((role !== 'tool' && role !== 'function') || isHolder || part.parts || part.tools) return undefined;
  return {
    ...named(part.tool_call_id, part.name ?? part.tool_name),
    text: contentIn(part.content),
    retold: (content) => ({ ...part, content }),
  };
}

/** Anthropic's block. The API refuses one that has both `status` and `is_error`. */
function readBlock(block: JsonObject): ResultPart {
  const { type, return_code: code, stdout, error_code: error } = recordIn(block.content);
  const isFailure = block.is_error === true || stringIn(type).endsWith('_error') || Boolean(code);
  const { is_error: _, ...unflagged } = block;
  const failed = block.status ? { ...unflagged, status: 'failed' } : { ...block, is_error: true };
  return {
    ...named(block.tool_use_id),
    text: textIn(block.content) || stringIn(error ?? stdout),
    mark: isFailure
      ? 'failed'
      : (markIn({ completed: 'ok', failed: 'failed' }, block.status) ?? markOfFlag(block.is_error)),
    isHosted: block.type !== 'tool_result',
    isPartial: block.status === 'running',
    retold: (content, isError) => ({ ...(isError ? failed : block), content }),
  };
}

/** A step of Gemini's Interactions API. */
function readStep(step: JsonObject): ResultPart {
  return {
    ...named(step.call_id, step.name),
    text: contentIn(step.result),
    mark: markOfFlag(step.is_error),
    isHosted: step.type !== 'function_result',
    retold: (result, isError) => ({ ...step, result, ...(isError && { is_error: true }) }),
  };
}

/**
 * An item of the Responses API. Only for a patch does the status "completed" say that the call succeeded: elsewhere it
 * is the state of the item, and SDKs send it for a tool that threw.
 */
function readOutputItem(item: JsonObject): ResultPart {
  const { type, status, output } = item;
  const isPatch = type === 'apply_patch_call_output';
  const result: ResultPart = {
    ...named(item.call_id ?? (type === 'local_shell_call_output' ? item.id : null), item.name),
    // A screenshot has no words.
    text: type === 'computer_call_output' ? '' : contentIn(output),
    mark: markIn({ failed: 'failed', incomplete: 'failed', ...(isPatch && { completed: 'ok' }) }, status),
    isHosted: item.execution === 'server',
    retold: (text, isError) => ({ ...item, output: text, ...(isPatch && isError && { status: 'failed' }) }),
  };
  if (type !== 'shell_call_output') return result;

  const outcomes = recordsIn(output).map(({ outcome }) => recordIn(outcome));
  const hasFailed = outcomes.some((outcome) => outcome.type === 'timeout' || outcome.exit_code);
  const hasSucceeded = outcomes.length > 0 && outcomes.every((outcome) => outcome.exit_code === 0);
  return {
    ...result,
    text: recordsIn(output)
      .map(({ stdout, stderr }) => stringIn(stdout) + stringIn(stderr))
      .join(''),
    mark: result.mark ?? (hasFailed ? 'failed' : hasSucceeded ? 'ok' : undefined),
    retold(text, isError) {
      const outcome = { type: 'exit', exit_code: Number(isError) };
      return { ...item, output: [{ stdout: isError ? '' : text, stderr: isError ? text : '', outcome }] };
    },
  };
}

const GATEWAY_MARKS: Record<string, Mark> = {
  text: 'ok',
  json: 'ok',
  content: 'ok',
  'error-text': 'failed',
  'error-json': 'failed',
  'execution-denied': 'denied',
};

/** In a request the part has an `output`. In an answer it has a `result`, and is of a hosted call. */
function readGatewayResult(part: JsonObject): ResultPart {
  const { type, value = part.result, reason = 'Tool execution denied.' } = recordIn(part.output);
  return {
    ...named(part.toolCallId, part.toolName),
    text: type === 'content' ? textIn(value) : argumentsIn(type === 'execution-denied' ? reason : value),
    mark: markIn(GATEWAY_MARKS, type) ?? markOfFlag(part.isError),
    isPartial: part.preliminary === true,
    retold: (text, isError) => ({ ...part, output: { type: isError ? 'error-text' : 'text', value: text } }),
  };
}

/** Gemini's result must be an object. Its API names `output` and `error`, and SDKs also use `content` and `result`. */
function readFunctionResponse(part: JsonObject, result: JsonObject): ResultPart {
  const { name: _, ...fields } = recordIn(result.response);
  const [[field = '', value] = [], another] = Object.entries(fields);
  const isWrapped = !another && ['output', 'error', 'content', 'result'].includes(field);
  return {
    ...named(result.id, result.name),
    text: argumentsIn(isWrapped ? value : result.response),
    mark: fields.error ? 'failed' : undefined,
    isPartial: result.willContinue === true,
    retold: (text, isError) => ({
      ...part,
      functionResponse: { ...result, response: { [isError ? 'error' : 'output']: text } },
    }),
  };
}

function readBedrockResult(result: JsonObject): ResultPart {
  return {
    ...named(result.toolUseId),
    text: recordsIn(result.content)
      .map(({ text, json }) => argumentsIn(text ?? json))
      .join(''),
    mark: markIn({ success: 'ok', error: 'failed' }, result.status),
    // Only some models take a status, so none is added.
    retold: (text, isError) => ({
      toolResult: { ...result, content: [{ text }], ...(isError && 'status' in result && { status: 'error' }) },
    }),
  };
}
