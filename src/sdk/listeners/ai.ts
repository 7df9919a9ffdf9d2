import { asJson, resultAsJson } from '../../core/tools/own-tool';
import { isList, isRecord } from '../../util/json/json';
import { messageOf } from '../../util/text/message-of';
import { report, setForEachRun } from './report';

// A telemetry integration for versions 6 and 7 of the Vercel AI SDK. The types list only the fields that are read.

interface ToolCall {
  toolName: string;
  toolCallId: string;
  input?: unknown;
  providerExecuted?: boolean;
}

type StepPart =
  | (ToolCall & { type: 'tool-call'; invalid?: boolean; error?: unknown })
  | { type: 'tool-approval-request'; approvalId: string; toolCall: ToolCall }
  | { type: 'tool-approval-response'; approvalId: string; approved: boolean };

interface Message {
  role: string;
  content: string | (ToolCall & { type: string; output?: { type: string } })[];
}

interface StepStart {
  stepNumber: number;
  messages: Message[];
  tools?: Record<string, { execute?: unknown }>;
}

/** The names of the tools that the SDK runs. The app answers a tool that has no `execute` by itself. */
const runBySdk = setForEachRun();

const identify = ({ toolName, toolCallId, input }: ToolCall) => ({
  name: toolName,
  callId: toolCallId,
  args: asJson(input),
});

function reportStart({ toolCall }: { toolCall: ToolCall }): void {
  report({ kind: 'started', ...identify(toolCall) });
}

function reportError(call: ToolCall, error: unknown): void {
  report({ kind: 'threw', ...identify(call), error: messageOf(error) });
}

function reportResult(call: ToolCall, result: unknown): void {
  // The SDK's MCP client returns a server's failure, with MCP's own mark on it, and does not throw.
  if (isRecord(result) && result.isError === true && isList(result.content)) reportError(call, result.content);
  else report({ kind: 'returned', ...identify(call), result: resultAsJson(result) });
}

function reportHeld(call: ToolCall, denied?: true): void {
  // Only a call that the SDK runs gets a later `started`. Any other would still count as held after it had run.
  if (runBySdk().has(call.toolName) && !call.providerExecuted) report({ kind: 'held', ...identify(call), denied });
}

/** A denial from an earlier turn is among the tool messages at the end of the first step's prompt. */
function reportDenials(messages: readonly Message[]): void {
  const partsOf = (some: readonly Message[]) => some.flatMap(({ content }) => (isList(content) ? content : []));
  const calls = partsOf(messages).filter(({ type }) => type === 'tool-call');
  for (const result of partsOf(messages.slice(messages.findLastIndex(({ role }) => role !== 'tool') + 1))) {
    if (result.output?.type === 'execution-denied')
      reportHeld(calls.findLast(({ toolCallId }) => toolCallId === result.toolCallId) ?? result, true);
  }
}

const INTEGRATION = {
  name: 'agent-scenarios',

  onStepStart({ stepNumber, messages, tools = {} }: StepStart): void {
    for (const [name, { execute }] of Object.entries(tools)) {
      if (execute) runBySdk().add(name);
      else runBySdk().delete(name);
    }
    if (stepNumber === 0) reportDenials(messages);
  },

  onStepFinish({ content }: { content: readonly StepPart[] }): void {
    const decisions = content.filter((part) => part.type === 'tool-approval-response');
    for (const part of content) {
      if (part.type === 'tool-approval-request') {
        // Version 7 may decide within the step, and a call that it has approved has run by now.
        const decision = decisions.find(({ approvalId }) => approvalId === part.approvalId);
        if (!decision?.approved) reportHeld(part.toolCall, decision && true);
      }
      if (part.type === 'tool-call' && part.invalid && !part.providerExecuted)
        report({ kind: 'invalid', ...identify(part), error: messageOf(part.error) });
    }
  },

  // Version 6
  onToolCallStart: reportStart,
  onToolCallFinish(event: { toolCall: ToolCall; success: boolean; output?: unknown; error?: unknown }): void {
    if (event.success) reportResult(event.toolCall, event.output);
    else reportError(event.toolCall, event.error);
  },

  // Version 7
  onToolExecutionStart: reportStart,
  onToolExecutionEnd(event: {
    toolCall: ToolCall;
    toolOutput: { type: string; output?: unknown; error?: unknown };
    recordOutputs?: boolean;
  }): void {
    const { type, output, error = 'The tool threw an error.' } = event.toolOutput;
    if (type === 'tool-error') reportError(event.toolCall, error);
    // With `recordOutputs: false` the SDK hides the result, which may tell of a failure.
    else if (type === 'tool-result' && event.recordOutputs !== false) reportResult(event.toolCall, output);
  },
};

/** The SDK reads this global at each request, so the listener needs neither the package nor its version. */
export function listenToAiSdk(): void {
  const global = globalThis as { AI_SDK_TELEMETRY_INTEGRATIONS?: object[] };
  const integrations = (global.AI_SDK_TELEMETRY_INTEGRATIONS ??= []);
  // By name, since each copy of this module has an integration of its own.
  if (!integrations.some((each) => 'name' in each && each.name === INTEGRATION.name)) integrations.push(INTEGRATION);
}
