// The parts of a message that are tools' results, in every API. No API's form can be mistaken for another's.
import { isList, ownField, type Json, type JsonObject } from '../../../util/json/json';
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

/** The call that a result is of, by whichever fields its API has for that. */
export function referenceIn(result: JsonObject): Pick<ResultPart, 'callId' | 'name'> {
  const { tool_use_id, tool_call_id, call_id, approval_request_id, toolCallId, toolUseId, id, type } = result;
  // An item of the Responses API has an id of its own, which for a local shell alone is the call's.
  const own = /^(?!local_shell_call_output).*_output$/.test(stringIn(type)) || result.role ? undefined : id;
  const callId = tool_use_id ?? tool_call_id ?? call_id ?? approval_request_id ?? toolCallId ?? toolUseId ?? own;
  return {
    callId: stringIn(callId) || undefined,
    name: stringIn(result.name ?? result.toolName ?? result.tool_name) || undefined,
  };
}

export function readResult(part: JsonObject): ResultPart | undefined {
  const fields = recordIn(
    part.functionResponse ?? part.toolResult ?? part.codeExecutionResult ?? part.toolResponse ?? part,
  );
  const result = readByForm(part, fields);
  return result && { ...referenceIn(fields), ...result };
}

/** Gemini and Bedrock have a result's `fields` one level down in its part. */
function readByForm(part: JsonObject, fields: JsonObject): ResultPart | undefined {
  const type = stringIn(part.type);
  if (type.endsWith('_result') && 'call_id' in part) return readStep(part);
  if (type.endsWith('tool_result')) return readBlock(part);
  if (type === 'shell_call_output') return readShellOutput(part);
  if (type.endsWith('_call_output') || type === 'tool_search_output') return readOutputItem(part);
  if (type === 'tool-result') return readGatewayResult(part);
  if (type === 'mcp_approval_response' && part.approve === false)
    return { text: stringIn(part.reason), mark: 'denied', retold: (reason) => ({ ...part, reason }) };
  if (part.functionResponse) return readFunctionResponse(part, fields);
  if (part.toolResult) return readBedrockResult(fields);
  if (part.codeExecutionResult ?? part.toolResponse) {
    const mark = markIn({ OUTCOME_FAILED: 'failed', OUTCOME_DEADLINE_EXCEEDED: 'failed' }, fields.outcome);
    return { text: stringIn(fields.output), mark, isHosted: true, retold: () => part };
  }
  // The Vercel AI Gateway's message of this role only holds results and approvals.
  const isHolder = part.parts ?? recordsIn(part.content).some((each) => stringIn(each.type).startsWith('tool-'));
  if ((part.role !== 'tool' && part.role !== 'function') || isHolder) return undefined;
  return { text: contentIn(part.content), retold: (content) => ({ ...part, content }) };
}

/** Anthropic's block. The API refuses one that has both `status` and `is_error`. */
function readBlock(block: JsonObject): ResultPart {
  const { type, return_code: code, stdout, error_code: error } = recordIn(block.content);
  const isFailure = block.is_error === true || stringIn(type).endsWith('_error') || Boolean(code);
  const { is_error: _, ...unflagged } = block;
  const failed = block.status ? { ...unflagged, status: 'failed' } : { ...block, is_error: true };
  return {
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
  return {
    // A screenshot has no words.
    text: type === 'computer_call_output' ? '' : contentIn(output),
    mark: markIn({ failed: 'failed', incomplete: 'failed', ...(isPatch && { completed: 'ok' }) }, status),
    isHosted: item.execution === 'server',
    retold: (text, isError) => ({ ...item, output: text, ...(isPatch && isError && { status: 'failed' }) }),
  };
}

function readShellOutput(item: JsonObject): ResultPart {
  const commands = recordsIn(item.output);
  const outcomes = commands.map(({ outcome }) => recordIn(outcome));
  const hasFailed =
    item.status === 'incomplete' || outcomes.some(({ type, exit_code }) => type === 'timeout' || exit_code);
  const hasSucceeded = outcomes.length > 0 && outcomes.every(({ exit_code }) => exit_code === 0);
  return {
    text: commands.map(({ stdout, stderr }) => stringIn(stdout) + stringIn(stderr)).join(''),
    mark: hasFailed ? 'failed' : hasSucceeded ? 'ok' : undefined,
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
