import { dirname, join } from 'node:path';
import type { Agent, FunctionTool } from '@openai/agents';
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

const installed = loadSdk<typeof import('@openai/agents')>('@openai/agents');
const HANDLED_ERROR = 'Error running tool (non-fatal)';

export function agentsSdk(): NonNullable<typeof installed> {
  if (!installed) throw needsSdk(PLACE, '@openai/agents', '0.1');
  return installed;
}

const inCore = (id: string) => require.resolve(id, { paths: [dirname(require.resolve('@openai/agents'))] });

let loaded: Internals | undefined;

/** Empty in releases that lack that entry point. */
export function internals(): Internals {
  try {
    return (loaded ??= require(inCore('@openai/agents-core/utils/internal')) as Internals);
  } catch {
    return (loaded = {});
  }
}

/** The arguments as the tool's own schema reads them, where the SDK will say. */
export const parsedBy = (tool: object, invoke: Invoke, input: string) =>
  internals().prepareFunctionToolInput?.({ ...tool, invoke }, input);

/** The agent behind a tool that `asTool()` has made. The SDK exports no way to it. */
export function agentBehind(tool: object): Agent | undefined {
  const file = join(dirname(inCore('@openai/agents-core')), 'agentToolSourceRegistry.js');
  return loadSdk<{ getAgentToolSourceAgent(tool: object): Agent | undefined }>(file)?.getAgentToolSourceAgent(tool);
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
export function answerError(tool: object, invoke: Invoke, error: unknown, ...[context, , details]: Parameters<Invoke>) {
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
  if (prepared) internals().setFunctionToolPreparedInput?.(own, { ...prepared, result });
  return invoke(context, input, own);
}
