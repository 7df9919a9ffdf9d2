// The parts of a message that are calls, in every API. No API's form can be mistaken for another's, so one reader serves all.
import { isRecord, type JsonObject } from '../../../util/json/json';
import { kindOf } from './hosted-tools';
import { hostedIn, recordIn, recordsIn, requestedCall, stringIn } from './loose';
import type { Answer, HostedCall, RequestedCall } from './protocol';
import { readResult } from './result-parts';

/** `isHosted` says that the provider runs the call, and not the app. */
export type CallPart = { call: RequestedCall; isHosted?: false } | { call: HostedCall; isHosted: true };

export function readCall(part: JsonObject): CallPart | undefined {
  const { functionCall, toolUse, executableCode, toolCall } = part;
  const type = stringIn(part.type);
  if (type === 'tool_use') return { call: within(part.toolset_name, requestedCall(part.id, part.name, part.input)) };
  if (type.endsWith('_tool_use')) {
    const server = type === 'mcp_tool_use' && { server: stringIn(part.server_name) };
    return { call: { ...requestedCall(part.id, part.name, part.input), ...server }, isHosted: true };
  }
  if (type.endsWith('_call') || type === 'mcp_approval_request') return readItem(part, type);
  if (type === 'tool-call') return readGatewayCall(part);
  if (isRecord(toolUse)) {
    const call = requestedCall(toolUse.toolUseId, toolUse.name, toolUse.input);
    return { call, isHosted: toolUse.type === 'server_tool_use' };
  }
  if (isRecord(functionCall) && functionCall.name)
    return { call: requestedCall(functionCall.id, functionCall.name, functionCall.args) };
  if (isRecord(executableCode))
    return { call: requestedCall(executableCode.id, 'code_execution', executableCode), isHosted: true };
  if (!isRecord(toolCall)) return undefined;
  const name = kindOf(stringIn(toolCall.toolType).toLowerCase());
  return { call: requestedCall(toolCall.id, name, toolCall.args), isHosted: true };
}

const within = (namespace: unknown, call: RequestedCall) =>
  typeof namespace === 'string' ? { ...call, namespace } : call;

/** The provider's tools that the app has to run, unless the item says otherwise. */
const RUN_BY_APP = ['shell', 'local_shell', 'apply_patch', 'computer'];

/** The fields of a provider's tool's call that the model did not choose. */
const NO_ARGUMENT =
  /^(id|call_id|type|name|status|results?|outputs?|error|caller|created_by|action|operation|environment|execution|signature|pending_safety_checks)$/;

/** An item of OpenAI's Responses API, or a step of Gemini's Interactions API. */
function readItem(item: JsonObject, type: string): CallPart {
  const id = item.approval_request_id ?? item.call_id ?? item.id;
  if (type === 'function_call' || type === 'custom_tool_call') {
    const call = within(item.namespace, requestedCall(id, item.name, item.arguments ?? item.input));
    return { call: type === 'function_call' ? call : { ...call, isText: true } };
  }
  // Each tool has fields of its own in place of `arguments`, and some have them one level down.
  const { sources: _, ...action } = recordIn(item.action ?? item.operation);
  const fields = Object.entries(item).filter(([field]) => !NO_ARGUMENT.test(field));
  const kind = type.replace(/_call$/, '');
  const call = requestedCall(id, item.name || kind, item.arguments ?? { ...Object.fromEntries(fields), ...action });
  const isInContainer = stringIn(recordIn(item.environment).type).startsWith('container');
  if (item.execution === 'client' || (RUN_BY_APP.includes(kind) && !isInContainer)) return { call };

  const needsApproval = type === 'mcp_approval_request';
  const server = type.startsWith('mcp_') && { server: stringIn(item.server_label ?? item.server_name), needsApproval };
  return { call: { ...call, ...server, ...ownOutcome(item) }, isHosted: true };
}

/** Most hosted calls of the Responses API hold their own outcome. */
function ownOutcome({ status, error, output }: JsonObject): Pick<HostedCall, 'status' | 'output'> {
  if (error) return { status: 'failed', output: isRecord(error) ? JSON.stringify(error) : stringIn(error) };
  const said = typeof output === 'string' && { output };
  if (status === 'failed' || status === 'incomplete') return { status: 'failed', ...said };
  return status === 'completed' || (!status && said) ? { status: 'ok', ...said } : {};
}

/** A hosted call has the app's name for the tool, unless the tool is an MCP server's. */
function readGatewayCall(part: JsonObject): CallPart {
  const call = requestedCall(part.toolCallId, part.toolName, part.input);
  if (!part.providerExecuted) return { call };
  const ofServer = call.name.startsWith('mcp.') && { name: call.name.slice('mcp.'.length), server: '' };
  return { call: { ...call, ...ofServer }, isHosted: true };
}

/** The calls among the parts of an answer. A hosted call has the outcome of the result that follows it there. */
export function callsAmong(parts: readonly JsonObject[]): Pick<Answer, 'calls' | 'hosted'> {
  const calls: RequestedCall[] = [];
  const hosted: HostedCall[] = [];
  for (const part of parts) {
    const found = readCall(part);
    if (found) (found.isHosted ? hosted : calls).push(found.call);
    const result = readResult(part);
    const id = result ? result.callId : part.toolCallId;
    const open = hosted.findLast((call) => call.id === id);
    if (open && part.type === 'tool-approval-request') open.needsApproval = true;
    if (!open || !result || result.isPartial) continue;
    open.status = result.mark === 'failed' || open.status === 'failed' ? 'failed' : 'ok';
    if (result.text !== '') open.output = result.text;
  }
  return { calls, ...hostedIn(hosted) };
}

/** The entries of a Chat Completions message that are calls, or pieces of calls in a stream. */
export function chatEntriesIn({ tool_calls: calls, function_call: legacy }: JsonObject): JsonObject[] {
  return isRecord(legacy) && recordsIn(calls).length === 0 ? [{ function: legacy }] : recordsIn(calls);
}

export function readChatCall(entry: JsonObject): RequestedCall {
  const { name, arguments: args, input } = recordIn(entry.function ?? entry.custom ?? entry);
  return {
    ...requestedCall(entry.id, name, args ?? input),
    ...(!entry.function && isRecord(entry.custom) && { isText: true }),
  };
}
