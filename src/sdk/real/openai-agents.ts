import type { Agent, FunctionTool, Handoff, Tool } from '@openai/agents';
import { isList } from '../../util/json/json';
import { print } from '../../util/json/print';
import { kindOf } from '../../edge/model/protocols/hosted-tools';
import { messageOf } from '../../util/text/message-of';
import { UsageError } from '../../util/text/usage-error';
import { isRefusal } from '../../core/world/refusal';
import {
  agentBehind,
  agentsSdk,
  answerError,
  hasApprovalPolicy,
  parsedBy,
  throwingErrors,
  type Invoke,
} from './agents-sdk';
import { callThrough, connect, HandledError, lazyContext, worldFor } from './connect';
import {
  declareTools,
  PLACE,
  requireDeclared,
  standardSchema,
  type AppTool,
  type RealTools,
  type RealToolsOptions,
  type UntypedArgs,
} from './declare-tools';

/** An agent, or a list of tools and agents. */
type Given = { tools: readonly unknown[]; handoffs: readonly unknown[] } | readonly { name: string }[];

/** The app's own tools of OpenAI Agents, for `defineWorld`. During a run, calls of these objects go through its world. */
export function realTools<State = unknown>(
  agent: Given,
  options: RealToolsOptions<UntypedArgs, NoInfer<State>>,
): RealTools<UntypedArgs, State>;
/** Connects an agent or tools that the app has just built to the world's tools of the same names, and gives them back. */
export function realTools<Built extends Given>(agent: Built): Built;
export function realTools(given: unknown, options?: unknown): unknown {
  const roots = isList(given) ? given : [given];
  if (!isList(given) && !isAgent(given))
    throw new UsageError(`${PLACE} takes an Agent or a list of tools, not ${print(given)}.`);
  const found = toolsReachedFrom(roots);
  return options === undefined ? (requireDeclared(found), given) : declareTools(found, options);
}

const isAgent = (value: unknown): value is Agent => isList((Object(value) as Partial<Agent>).handoffs);

function toolsReachedFrom(roots: readonly unknown[]): AppTool[] {
  const found: AppTool[] = [];
  // A set's iterator goes on to what is added meanwhile.
  const reached = new Set(roots);
  for (const item of reached) {
    if (isAgent(item)) {
      for (const tool of item.tools) reached.add(tool);
      for (const target of item.handoffs) {
        const { toolName, toolDescription, inputJsonSchema, agent } = handoffOf(target);
        const parameters = standardSchema(
          () => inputJsonSchema,
          (value) => ({ value }),
        );
        found.push({ name: toolName, description: toolDescription, parameters });
        reached.add(agent);
      }
      continue;
    }
    const tool = Object(item) as Tool;
    if (tool.type === 'hosted_tool')
      found.push({ name: tool.name, provided: { kind: kindOf(String(tool.providerData?.type ?? tool.name)) } });
    else if (tool.type === 'function') {
      const inner = 'on' in tool ? agentBehind(tool) : undefined;
      if (inner) reached.add(inner);
      else if ('on' in tool && (roots.length < 2 || !roots.some(isAgent))) throw hiddenAgent(tool);
      found.push({ ...connectTool(tool), isAgent: 'on' in tool });
    } else {
      const what =
        typeof tool.type === 'string' ? `a tool of the type "${tool.type}", whose calls cannot be seen` : 'no tool';
      throw new UsageError(
        `${PLACE}: ${print(tool.name ?? item)} is ${what}. Give a list of the agent's function tools.`,
      );
    }
  }
  return found;
}

const handoffOf = (target: Agent['handoffs'][number]) =>
  (isAgent(target) ? agentsSdk().handoff(target) : target) as Handoff;

const hiddenAgent = ({ name }: { name: string }) =>
  new UsageError(
    `${PLACE}: the SDK does not tell which agent is behind ${name}. List it too, as in realTools([agent, inner], …).`,
  );

function connectTool(tool: FunctionTool): AppTool {
  const { name, description, needsApproval } = tool;
  const own: Invoke = connect<Invoke>({ tool, name, method: 'invoke' }, (invoke) => {
    // The SDK finds a tool's parser by its `invoke`, and would now show the gate the arguments unparsed.
    if (hasApprovalPolicy(tool)) {
      tool.needsApproval = async (context, args, callId) => {
        const { result } = parsedBy(tool, invoke, JSON.stringify(args)) ?? { result: { success: true, value: args } };
        return result.success && needsApproval(context, result.value as never, callId);
      };
    }
    return async (...call) => {
      const engine = worldFor(name);
      if (!engine) return invoke(...call);
      const mode = engine.blueprint.tools.get(name)?.own?.mode;
      let hasRun = false;
      const perform = () => (
        (hasRun = true),
        mode === 'real' ? throwingErrors(() => invoke(...call)) : invoke(...call)
      );
      try {
        const made = { appContext: call[0]?.context, callId: call[2]?.toolCall?.callId, perform };
        return ((await callThrough(engine, name, call[1], made)) ?? (hasRun ? undefined : null)) as string;
      } catch (error) {
        if (error instanceof HandledError) return error.answer as string;
        const isInvalid = parsedBy(tool, invoke, call[1])?.result.success === false;
        if (hasRun || isRefusal(error)) throw error;
        // Arguments that its own schema refuses never reach its code.
        return isInvalid ? invoke(...call) : answerError(tool, invoke, error, ...call);
      }
    };
  });

  // Arguments go back to the SDK as they were sent, since a schema's output need not be valid as its input.
  const sent = new WeakMap<object, string>();
  function validate(args: unknown): { value: unknown } {
    const input = JSON.stringify(args);
    const { result } = parsedBy(tool, own, input) ?? { result: { success: true, value: args } };
    if (!result.success) throw new Error(messageOf(result.error));
    sent.set(Object(result.value) as object, input);
    return { value: result.value };
  }
  const run = (args: unknown) =>
    throwingErrors(() =>
      own(new (agentsSdk().RunContext)(lazyContext(name)), sent.get(Object(args) as object) ?? JSON.stringify(args)),
    );
  return { name, description, parameters: standardSchema(() => tool.parameters, validate), run };
}
