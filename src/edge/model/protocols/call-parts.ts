// The parts of a message that are calls, in every API. No API's form can be mistaken for another's, so one reader serves all.
import { isRecord, type JsonObject } from '../../../util/json/json';
import { kindOf } from './hosted-tools';
import { hostedIn, recordIn, recordsIn, requestedCall, stringIn } from './loose';
import type { Answer, HostedCall, RequestedCall } from './protocol';
import { readResult } from './result-parts';

/** `isHosted` says that the provider runs the call, and not the app. */
export type CallPart = { call: RequestedCall; isHosted?: false } | { call: HostedCall; isHosted: true };

/** Every API has its own names for a call's id, tool and arguments, and none uses another's name for something else. */
export function fieldsOfCall(call: JsonObject) {
  const { name, toolName, arguments: text, input, args } = { ...call, ...recordIn(call.function ?? call.custom) };
  const id = call.approval_request_id ?? call.call_id ?? call.toolCallId ?? call.toolUseId ?? call.id;
  return { id, name: name ?? toolName, args: text ?? input ?? args };
}

/** Reads what is known to be a call, or a piece of one in a stream. */
export function asCall(given: JsonObject): RequestedCall {
  const { id, name, args } = fieldsOfCall(given);
  const namespace = given.namespace ?? given.toolset_name;
  const isText = given.type === 'custom_tool_call' || (isRecord(given.custom) && !given.function);
  return {
    ...requestedCall(id, name, args),
    ...(typeof namespace === 'string' && { namespace }),
    ...(isText && { isText }),
  };
}

export function readCall(part: JsonObject): CallPart | undefined {
  const { functionCall, toolUse, executableCode, toolCall } = part;
  const type = stringIn(part.type);
  if (['tool_use', 'function_call', 'custom_tool_call'].includes(type)) return { call: asCall(part) };
  if (type === 'mcp_tool_use') return hosted({ ...asCall(part), server: stringIn(part.server_name) });
  if (type.endsWith('_tool_use')) return hosted(asCall(part));
  if (type.endsWith('_call') || type === 'mcp_approval_request') return readItem(part, type);
  if (type === 'tool-call') return part.providerExecuted ? hosted(ofGateway(asCall(part))) : { call: asCall(part) };
  if (isRecord(toolUse)) return { call: asCall(toolUse), isHosted: toolUse.type === 'server_tool_use' };
  if (isRecord(functionCall) && functionCall.name) return { call: asCall(functionCall) };
  if (isRecord(executableCode)) return hosted(requestedCall(executableCode.id, 'code_execution', executableCode));
  if (isRecord(toolCall))
    return hosted({ ...asCall(toolCall), name: kindOf(stringIn(toolCall.toolType).toLowerCase()) });
  return undefined;
}

const hosted = (call: HostedCall): CallPart => ({ call, isHosted: true });

/** The Vercel AI Gateway gives the app's name for a hosted tool, unless the tool is an MCP server's. */
const ofGateway = (call: RequestedCall): HostedCall =>
  call.name.startsWith('mcp.') ? { ...call, name: call.name.slice('mcp.'.length), server: '' } : call;

/** The provider's tools that the app has to run, unless the item says otherwise. */
const RUN_BY_APP = ['shell', 'local_shell', 'apply_patch', 'computer'];

/** The fields of a provider's tool's call that the model did not choose. */
const NO_ARGUMENT =
  /^(id|call_id|type|name|status|results?|outputs?|error|caller|created_by|action|operation|environment|execution|signature|pending_safety_checks)$/;

/** A call of a provider's tool, as an item of OpenAI's Responses API or a step of Gemini's Interactions API. */
function readItem(item: JsonObject, type: string): CallPart {
  // Each tool has fields of its own in place of `arguments`, and some have them one level down.
  const { sources: _, ...action } = recordIn(item.action ?? item.operation);
  const fields = Object.entries(item).filter(([field]) => !NO_ARGUMENT.test(field));
  const kind = type.replace(/_call$/, '');
  const call = asCall({
    ...item,
    name: item.name || kind,
    arguments: item.arguments ?? { ...Object.fromEntries(fields), ...action },
  });
  const isInContainer = stringIn(recordIn(item.environment).type).startsWith('container');
  if (item.execution === 'client' || (RUN_BY_APP.includes(kind) && !isInContainer)) return { call };

  const needsApproval = type === 'mcp_approval_request';
  const server = type.startsWith('mcp_') && { server: stringIn(item.server_label ?? item.server_name), needsApproval };
  return hosted({ ...call, ...server, ...ownOutcome(item) });
}

/** Most hosted calls of the Responses API hold their own outcome. */
function ownOutcome({ status, error, output }: JsonObject): Pick<HostedCall, 'status' | 'output'> {
  if (error) return { status: 'failed', output: isRecord(error) ? JSON.stringify(error) : stringIn(error) };
  const said = typeof output === 'string' && { output };
  if (status === 'failed' || status === 'incomplete') return { status: 'failed', ...said };
  return status === 'completed' || (!status && said) ? { status: 'ok', ...said } : {};
}

/** The calls among the parts of an answer. A hosted call has the outcome of the result that follows it there. */
export function callsAmong(parts: readonly JsonObject[]): Pick<Answer, 'calls' | 'hosted'> {
  const calls: RequestedCall[] = [];
  const run: HostedCall[] = [];
  for (const part of parts) {
    const found = readCall(part);
    if (found) (found.isHosted ? run : calls).push(found.call);
    const result = readResult(part);
    // A call that paused the model's turn has its result in a later answer.
    const [, kind] = /^(.*?)(_tool)?_result$/.exec(stringIn(part.type)) ?? [];
    if (kind && result?.isHosted && !run.some(({ id }) => id === result.callId))
      run.push({ ...requestedCall(result.callId, result.name ?? kind, '{}'), isContinued: true });
    const open = run.findLast(({ id }) => id === (result ? result.callId : part.toolCallId));
    if (open && part.type === 'tool-approval-request') open.needsApproval = true;
    if (!open || !result || result.isPartial) continue;
    open.status = result.mark === 'failed' || open.status === 'failed' ? 'failed' : 'ok';
    if (result.text !== '') open.output = result.text;
  }
  return { calls, ...hostedIn(run) };
}

/** The entries of a Chat Completions message that are calls, or pieces of calls in a stream. */
export function chatEntriesIn({ tool_calls: calls, function_call: legacy }: JsonObject): JsonObject[] {
  return isRecord(legacy) && recordsIn(calls).length === 0 ? [{ function: legacy }] : recordsIn(calls);
}
