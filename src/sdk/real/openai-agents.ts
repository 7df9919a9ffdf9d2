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
  checkInternals,
  hasApprovalPolicy,
  parsedBy,
  throwingErrors,
  type Invoke,
} from './agents-sdk';
import { callThrough, connect, HandledError, lazyContext, worldFor } from './connect';
import {
  declareOrReturn,
  PLACE,
  standardSchema,
  type AppTool,
  type RealTools,
  type RealToolsOptions,
  type UntypedArgs,
} from './declare-tools';

/** An agent, or a list of tools and agents. */
type Given = { tools: readonly unknown[]; handoffs: readonly unknown[] } | readonly { name: string }[];

/**
 * The app's own tools of OpenAI Agents, for `defineWorld`. During a run, their calls go through its world.
 * An agent brings the tools of every agent that it reaches.
 *
 * @example
 * const shop = defineWorld({
 *   state: { emails: [] as string[] },
 *   tools: realTools(triage, { real: ['get_order'], fake: { send_email: ({ to }, { state }) => state.emails.push(to) } }),
 * });
 */
export function realTools<State = unknown>(
  agent: Given,
  options: RealToolsOptions<UntypedArgs, NoInfer<State>>,
): RealTools<UntypedArgs, State>;
/**
 * Connects an agent or tools that the app has just built to the world's tools of the same names, and gives them back.
 *
 * @example
 * const agent = realTools(agentFor(user));
 */
export function realTools<Built extends Given>(agent: Built): Built;
export function realTools(given: unknown, options?: unknown): unknown {
  const roots = isList(given) ? given : [given];
  if (!isList(given) && !isAgent(given))
    throw new UsageError(`${PLACE} takes an Agent or a list of tools, not ${print(given)}.`);
  checkInternals();
  return declareOrReturn(given, toolsReachedFrom(roots), options);
}

const isAgent = (value: unknown): value is Agent => isList((value as Partial<Agent> | undefined)?.handoffs);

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
    const tool = (item ?? {}) as Tool;
    if (tool.type === 'hosted_tool')
      found.push({ name: tool.name, provided: { kind: kindOf(String(tool.providerData?.type ?? tool.name)) } });
    else if (tool.type === 'function') {
      const inner = agentBehind(tool);
      if (inner) reached.add(inner);
      // A tool from `asTool()` has `on`. The SDK does not know the agent behind a copy of such a tool.
      else if ('on' in tool && (roots.length < 2 || !roots.some(isAgent))) throw hiddenAgent(tool);
      found.push({ ...connectTool(tool), isAgent: inner !== undefined || 'on' in tool });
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
  (isAgent(target) ? agentsSdk(PLACE).handoff(target) : target) as Handoff;

const hiddenAgent = ({ name }: { name: string }) =>
  new UsageError(
    `${PLACE}: the SDK does not tell which agent is behind ${name}. List it too, as in realTools([agent, inner], …).`,
  );

/** The arguments stay as they are for a tool that `tool()` has not made, and in releases that hide the parser. */
const parse = (tool: object, invoke: Invoke, args: unknown) =>
  parsedBy(tool, invoke, JSON.stringify(args))?.result ?? { success: true as const, value: args };

function connectTool(tool: FunctionTool): AppTool {
  const { name, description, needsApproval } = tool;
  const own: Invoke = connect<Invoke>({ tool, name, method: 'invoke' }, (invoke) => {
    // The SDK finds a tool's parser by its `invoke`, and would now show the gate the arguments unparsed.
    if (hasApprovalPolicy(tool)) {
      tool.needsApproval = async (context, args, callId) => {
        const result = parse(tool, invoke, args);
        return result.success && needsApproval(context, result.value as never, callId);
      };
    }
    return async (...call) => {
      const engine = worldFor(name);
      if (!engine) return invoke(...call);
      const mode = engine.blueprint.tools.get(name)?.own?.mode;
      let hasRun = false;
      function perform() {
        hasRun = true;
        return mode === 'real' ? throwingErrors(() => invoke(...call)) : invoke(...call);
      }
      try {
        const made = { appContext: call[0]?.context, callId: call[2]?.toolCall?.callId, perform };
        return ((await callThrough(engine, name, call[1], made)) ?? (hasRun ? undefined : null)) as string;
      } catch (error) {
        if (error instanceof HandledError) return error.answer as string;
        if (hasRun || isRefusal(error)) throw error;
        // Arguments that the tool's own schema refuses never reach its code.
        const isInvalid = parsedBy(tool, invoke, call[1])?.result.success === false;
        return isInvalid ? invoke(...call) : answerError(tool, invoke, error, ...call);
      }
    };
  });

  // Arguments go back to the SDK as they were sent, since a schema's output need not be valid as its input.
  const sent = new WeakMap<object, string>();
  function validate(args: unknown): { value: unknown } {
    const result = parse(tool, own, args);
    if (!result.success) throw new Error(messageOf(result.error));
    if (typeof result.value === 'object' && result.value !== null) sent.set(result.value, JSON.stringify(args));
    return { value: result.value };
  }
  function run(args: unknown) {
    const context = new (agentsSdk(PLACE).RunContext)(lazyContext(name));
    return throwingErrors(() => own(context, sent.get(args as object) ?? JSON.stringify(args)));
  }
  return { name, description, parameters: standardSchema(() => tool.parameters, validate), run };
}
