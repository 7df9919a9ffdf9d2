import type { Agent, FunctionTool } from '@openai/agents';
import { AGENTS_INTERNALS, agentsRegistry, imported, inAgentsCore } from '../import-sdks';
import { loadSdk, needsSdk } from '../load-sdk';
import { HandledError } from './connect';
import { PLACE } from './declare-tools';

// What the OpenAI Agents SDK keeps of a tool beside the tool itself.

export type Invoke = FunctionTool['invoke'];

interface PreparedInput {
  result: { success: true; value: unknown } | { success: false; error: unknown };
}

interface Internals {
  prepareFunctionToolInput?(tool: object, input: string): PreparedInput | undefined;
  setFunctionToolPreparedInput?(details: object, input: PreparedInput): void;
  hasDynamicFunctionToolApprovalPolicy?(tool: object): boolean;
}

interface Registry {
  getAgentToolSourceAgent(tool: object): Agent | undefined;
}

type Sdk = typeof import('@openai/agents');

const installed = loadSdk<Sdk>('@openai/agents');
const HANDLED_ERROR = 'Error running tool (non-fatal)';

export function agentsSdk(): Sdk {
  if (!installed) throw needsSdk(PLACE, '@openai/agents', '0.1');
  return imported<Sdk>('agents') ?? installed;
}

let required: Internals | undefined;

/** Empty in releases that lack that entry point. */
function requiredInternals(): Internals {
  try {
    return (required ??= require(inAgentsCore(AGENTS_INTERNALS)) as Internals);
  } catch {
    return (required = {});
  }
}

/** A test that imports the adapter may still have an app that requires the SDK. Only the copy that made a tool knows it. */
const internals = () => [imported<Internals>('agents internals') ?? {}, requiredInternals()];

export const hasApprovalPolicy = (tool: object) =>
  internals().some((copy) => copy.hasDynamicFunctionToolApprovalPolicy?.(tool));

/** The arguments as the tool's own schema reads them, where the SDK will say. */
export const parsedBy = (tool: object, invoke: Invoke, input: string) =>
  internals()
    .map((copy) => copy.prepareFunctionToolInput?.({ ...tool, invoke }, input))
    .find(Boolean);

/** The agent behind a tool that `asTool()` has made. */
export function agentBehind(tool: object): Agent | undefined {
  const copies = [imported<Registry>('agents registry'), loadSdk<Registry>(agentsRegistry())];
  return copies.map((copy) => copy?.getAgentToolSourceAgent(tool)).find(Boolean);
}

/** `invoke` resolves even if the tool has thrown. It tells only the current span, so it is given one that listens. */
export function throwingErrors(invoke: () => Promise<unknown>): Promise<unknown> {
  const { withTrace, NoopTrace, withCustomSpan } = agentsSdk();
  return withTrace(new NoopTrace(), () =>
    withCustomSpan(
      async (span) => {
        let hasFailed = false;
        span.setError = ({ message }) => void (hasFailed ||= message === HANDLED_ERROR);
        const answer = await invoke();
        if (hasFailed) throw new HandledError(answer);
        return answer;
      },
      { data: { name: 'agent-scenarios' } },
    ),
  );
}

/** What the tool's own `errorFunction` makes of a fault or of a fake's error. */
export function answerError(
  tool: object,
  invoke: Invoke,
  error: unknown,
  ...[context, , details]: Parameters<Invoke>
): Promise<unknown> {
  // This is no JSON, so the tool's code cannot run, whatever becomes of the prepared input.
  const input = '{';
  const prepared = parsedBy(tool, invoke, input);
  const own = { ...details };
  const result = {
    success: true as const,
    get value(): never {
      throw error;
    },
  };
  if (prepared) for (const copy of internals()) copy.setFunctionToolPreparedInput?.(own, { ...prepared, result });
  return invoke(context, input, own);
}
