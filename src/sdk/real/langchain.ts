import { isList, isRecord } from '../../util/json/json';
import { print } from '../../util/json/print';
import { UsageError } from '../../util/text/usage-error';
import { asJson } from '../../core/tools/own-tool';
import { isAsyncIterable } from './async-iterable';
import { callThrough, connect, HandledError, lazyContext, worldFor } from './connect';
import {
  declareOrReturn,
  PLACE,
  type AppTool,
  type RealTools,
  type RealToolsOptions,
  type UntypedArgs,
} from './declare-tools';

/** What a tool's `invoke` calls once it has validated the arguments. */
type Call = (
  this: SdkTool,
  input: unknown,
  manager: unknown,
  config?: { context?: unknown; toolCall?: { id?: unknown } },
) => unknown;

interface SdkTool {
  name: string;
  description: string;
  schema: unknown;
  responseFormat?: string;
  func?: Call;
  _call?: Call;
}

type ArgsOf<Tools extends { name: string }> = string extends Tools['name']
  ? UntypedArgs
  : {
      [Tool in Tools as Tool['name']]: Tool extends { func: (input: infer Input, ...rest: never[]) => unknown }
        ? Input
        : UntypedArgs[string];
    };

/**
 * The app's own tools of LangChain, for `defineWorld`. During a run, their calls go through its world.
 *
 * @example
 * const shop = defineWorld({
 *   state: { emails: [] as string[] },
 *   tools: realTools([getOrder, sendEmail], {
 *     real: ['get_order'],
 *     fake: { send_email: ({ to }, { state }) => state.emails.push(to) },
 *   }),
 * });
 */
export function realTools<Tools extends readonly { name: string }[], State = unknown>(
  tools: Tools,
  options: RealToolsOptions<ArgsOf<NoInfer<Tools>[number]>, NoInfer<State>>,
): RealTools<ArgsOf<Tools[number]>, State>;
/**
 * Connects tools that the app has just built to the world's tools of the same names, and gives them back.
 *
 * @example
 * const tools = realTools(toolsFor(user));
 */
export function realTools<Tools extends readonly { name: string }[]>(tools: Tools): Tools;
export function realTools(tools: unknown, options?: unknown): unknown {
  if (!isList(tools)) throw new UsageError(`${PLACE} takes a list of tools, not ${print(tools)}.`);
  const found = tools.map((tool) => connectTool((tool ?? {}) as SdkTool));
  return declareOrReturn(tools, found, options);
}

function connectTool(tool: SdkTool): AppTool {
  const { name, description, schema } = tool;
  // The method that holds the app's code: `func` in what `tool()` makes, and `_call` in a class that the app has written.
  const method = /^_?Dynamic(Structured)?Tool$/.test(tool.constructor.name) ? 'func' : '_call';
  if (typeof tool[method] !== 'function')
    throw new UsageError(
      `${PLACE}: ${print(name)} is not a tool that tool() has made, or a StructuredTool. Wrap it in tool().`,
    );
  const hasArtifact = tool.responseFormat === 'content_and_artifact';
  const own = connect<Call>(
    { tool, name, method },
    (call) =>
      async function (...given) {
        const engine = worldFor(name);
        if (!engine) return call.apply(this, given);
        const [input, , config] = given;
        const perform = () => resultOf(call.apply(this, given));
        // A tool that takes one text is offered to the model with an argument of this name.
        const args = asJson(isRecord(input) ? input : { input });
        const made = { valid: { value: input }, appContext: config?.context, callId: config?.toolCall?.id, perform };
        const declared = engine.blueprint.tools.get(name);
        const isFaked = declared && (declared.own?.mode ?? 'fake') === 'fake';
        try {
          const result = await callThrough(engine, name, args, made);
          if (!isFaked) return result;
          return hasArtifact ? [result ?? null, undefined] : (result ?? null);
        } catch (error) {
          if (error instanceof HandledError) return error.answer;
          throw error;
        }
      },
  );
  const logged = (result: unknown) => (hasArtifact && isList(result) ? result[0] : result);
  function run(args: unknown) {
    const config = { toolCall: { type: 'tool_call', id: name, name, args }, context: lazyContext(name) };
    return resultOf(own.call(tool, args, undefined, config));
  }
  return { name, description, parameters: schema, logged, run };
}

/** A tool may yield progress, and then return its result. The call lasts until then. */
async function resultOf(started: unknown): Promise<unknown> {
  const result = await started;
  const { status, tool_call_id: callId, content } = (result ?? {}) as Record<string, unknown>;
  // A ToolMessage may tell of a failure.
  if (status === 'error' && callId !== undefined) throw new HandledError(result, content);
  if (!isAsyncIterable(result) || !('next' in result)) return result;
  for (;;) {
    const step = await (result as AsyncGenerator<unknown, unknown>).next();
    if (step.done) return step.value;
  }
}
