import { whenLoaded, wrapMethod } from './loaded-sdk';
import { report, setForEachRun } from './report';

// The OpenAI Agents SDK has hooks only on each runner, so its public methods are wrapped. Its hook for a call's end
// gives an error as it gives a result, so only a handoff's end is reported. The types list only what is read.

interface ToolCall {
  type: string;
  callId?: string;
  name?: string;
  namespace?: string;
  arguments?: string;
}

type Approval = { rawItem: ToolCall };

type Handoff = { toolName: string; agent: Agent };
type Agent = { handoffs: (Agent | Handoff)[] };

interface Sdk {
  handoff(agent: Agent): Handoff;
  Runner?: { prototype: { emit(event: string, ...details: unknown[]): unknown } };
  RunState?: { prototype: { getInterruptions(): Approval[] } };
  RunContext?: { prototype: { rejectTool(approval: Approval, ...options: unknown[]): unknown } };
}

/** The ids of the calls that have waited for approval. An app may read a state's interruptions long after it has resumed. */
const waited = setForEachRun();

function identify({ type, callId, name = type.replace(/_call$/, ''), namespace, arguments: args }: ToolCall) {
  return { name: namespace ? `${namespace}.${name}` : name, callId, args };
}

/** A hosted tool's call has no `callId`. The provider runs it, so no later start would be reported. */
function reportHeld({ rawItem }: Approval, denied?: true): void {
  if (!rawItem.callId || (!denied && waited().has(rawItem.callId))) return;
  waited().add(rawItem.callId);
  report({ kind: 'held', ...identify(rawItem), denied });
}

function reportStart(tool: { inputGuardrails?: unknown[] }, { toolCall }: { toolCall?: ToolCall } = {}): void {
  if (!toolCall) return;
  // The hook also fires for a call that a guardrail has rejected. A call that has waited must not stay held.
  if (!tool.inputGuardrails?.length || waited().has(toolCall.callId ?? ''))
    report({ kind: 'started', ...identify(toolCall) });
}

/** The hook names only the agents. Where two tools lead to the same agent, it does not tell which was called. */
function reportHandoff(sdk: Sdk, from: Agent, to: Agent): void {
  const handoffs = from.handoffs.map((target) => ('toolName' in target ? target : sdk.handoff(target)));
  const [only, ...others] = handoffs.filter(({ agent }) => agent === to);
  if (only && others.length === 0) report({ kind: 'returned', name: only.toolName, result: undefined });
}

export const listenToOpenaiAgents = whenLoaded<Sdk>('@openai/agents', 'openai.agents.core.traceProvider', (sdk) => {
  wrapMethod(sdk.Runner, 'emit', (emit) => {
    return function (this: unknown, event, ...details) {
      const result = emit.call(this, event, ...details);
      if (event === 'agent_tool_start') reportStart(...(details.slice(2) as Parameters<typeof reportStart>));
      if (event === 'agent_handoff') reportHandoff(sdk, details[1] as Agent, details[2] as Agent);
      return result;
    };
  });
  wrapMethod(sdk.RunState, 'getInterruptions', (getInterruptions) => {
    return function (this: unknown) {
      const approvals = getInterruptions.call(this);
      for (const approval of approvals) reportHeld(approval);
      return approvals;
    };
  });
  wrapMethod(sdk.RunContext, 'rejectTool', (rejectTool) => {
    return function (this: unknown, approval, ...options) {
      const result = rejectTool.call(this, approval, ...options);
      reportHeld(approval, true);
      return result;
    };
  });
});
