import { dirname, join } from 'node:path';
import type { Agent, FunctionTool } from '@openai/agents';
import { worldInUse } from '../../core/world/engine';
import { UsageError } from '../../util/text/usage-error';
import { AGENTS_INTERNALS, imported } from '../import-sdks';
import { loadSdk, needsSdk } from '../load-sdk';
import { HandledError } from './connect';
import { PLACE } from './declare-tools';

// What `realTools` needs of the OpenAI Agents SDK beyond its public API. Each use is tried on a tool of our own first.

export type Invoke = FunctionTool['invoke'];

interface PreparedInput {
  result: { success: true; value: unknown } | { success: false; error: unknown };
}

interface Internals {
  prepareFunctionToolInput?(tool: object, input: string): PreparedInput | undefined;
  setFunctionToolPreparedInput?(details: object, input: PreparedInput): void;
  hasDynamicFunctionToolApprovalPolicy?(tool: object): boolean;
  getAgentToolSourceAgent?(tool: object): Agent | undefined;
}

type Sdk = typeof import('@openai/agents');

const installed = loadSdk<Sdk>('@openai/agents');

export function agentsSdk(place: string): Sdk {
  if (!installed) throw needsSdk(place, '@openai/agents', '0.1');
  return imported<Sdk>('agents') ?? installed;
}

let modules: Internals[] | undefined;

/** A test that imports the adapter may still have an app that requires the SDK. Only the copy that made a tool knows it. */
const internals = () =>
  (modules ??= Object.entries(AGENTS_INTERNALS).flatMap(([name, locate]) => [
    imported<Internals>(name) ?? {},
    loadSdk<Internals>(locate()) ?? {},
  ]));

export const hasApprovalPolicy = (tool: object) =>
  internals().some((module) => module.hasDynamicFunctionToolApprovalPolicy?.(tool));

/** The arguments as the tool's own schema reads them, where the SDK will say. */
export const parsedBy = (tool: object, invoke: Invoke, input: string) =>
  internals()
    .map((module) => module.prepareFunctionToolInput?.({ ...tool, invoke }, input))
    .find(Boolean);

/** The agent behind a tool that `asTool()` has made. */
export const agentBehind = (tool: object): Agent | undefined =>
  internals()
    .map((module) => module.getAgentToolSourceAgent?.(tool))
    .find(Boolean);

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
  if (prepared) for (const module of internals()) module.setFunctionToolPreparedInput?.(own, { ...prepared, result });
  return invoke(context, input, own);
}

const changed = (lack: string) =>
  new UsageError(
    `${PLACE}: this version of "@openai/agents" does not tell ${lack}. Install version 0.20, or give defineWorld() ` +
      "observe: 'all' in place of realTools().",
  );

function throwingTool(): FunctionTool {
  const parameters = { type: 'object', properties: {} } as never;
  const execute = () => Promise.reject(new Error('A test of the SDK.'));
  const needsApproval = async () => false;
  return agentsSdk(PLACE).tool({ name: 'probe', description: '', parameters, strict: false, execute, needsApproval });
}

/** Releases from 0.19 on are known to have these internals. Without them a fake would take arguments that its tool refuses. */
export function checkInternals(): void {
  const agent = new (agentsSdk(PLACE).Agent)({ name: 'probe' });
  const manifest = loadSdk<{ version: string }>(join(dirname(require.resolve('@openai/agents')), '../package.json'));
  if (/^0\.(\d|1[0-8])\./.test(manifest?.version ?? '')) return;
  const tool = throwingTool();
  const parses = (input: string) => parsedBy(tool, tool.invoke, input)?.result?.success;
  const takesInput = internals().some((module) => module.setFunctionToolPreparedInput);
  if (parses('{}') !== true || parses('{') !== false || !takesInput) throw changed("how a tool's arguments are parsed");
  if (!hasApprovalPolicy(tool)) throw changed('whether a tool has an approval gate');
  if (agentBehind(agent.asTool({})) !== agent) throw changed('which agent is behind a tool');
}

/** `invoke` resolves even if the tool has thrown. The SDK tells only the current span, so it is given one that listens. */
function watchingSpan(invoke: () => Promise<unknown>): Promise<{ answer: unknown; hasFailed: boolean }> {
  const { withTrace, NoopTrace, withCustomSpan } = agentsSdk(PLACE);
  return withTrace(new NoopTrace(), () =>
    withCustomSpan(
      async (span) => {
        let hasFailed = false;
        span.setError = () => (hasFailed = true);
        return { answer: await invoke(), hasFailed };
      },
      { data: { name: 'agent-scenarios' } },
    ),
  );
}

let probed: ReturnType<typeof watchingSpan> | undefined;

/** Runs a tool's `invoke`, and throws if the tool did. No tool runs where a thrown error would look like a result. */
export async function throwingErrors(invoke: () => Promise<unknown>): Promise<unknown> {
  probed ??= watchingSpan(() => throwingTool().invoke(new (agentsSdk(PLACE).RunContext)(), '{}'));
  if (!(await probed).hasFailed) {
    const error = changed('whether a tool has thrown');
    worldInUse.get()?.fail(error.message);
    throw error;
  }
  const { answer, hasFailed } = await watchingSpan(invoke);
  if (hasFailed) throw new HandledError(answer);
  return answer;
}
