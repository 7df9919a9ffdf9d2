import { isList, isRecord } from '../../util/json/json';
import { print } from '../../util/json/print';
import { UsageError } from '../../util/text/usage-error';
import { asJson } from '../../core/tools/own-tool';
import { callThrough, connect, HandledError, lazyContext, worldFor } from './connect';
import {
  declareTools,
  PLACE,
  requireDeclared,
  type AppTool,
  type RealTools,
  type RealToolsOptions,
  type UntypedArgs,
} from './declare-tools';

/** What a tool's `invoke` calls once it has validated the arguments. */
type Call = (this: SdkTool, input: unknown, ...rest: unknown[]) => unknown;

interface SdkTool {
  name: string;
  description: string;
  schema: unknown;
  responseFormat?: string;
  _call?: Call;
}

type ArgsOf<Tools extends { name: string }> = string extends Tools['name']
  ? UntypedArgs
  : {
      [Tool in Tools as Tool['name']]: Tool extends { func: (input: infer Input, ...rest: never[]) => unknown }
        ? Input
        : UntypedArgs[string];
    };

/** The app's own tools of LangChain, for `defineWorld`. During a run, calls of these objects go through its world. */
export function realTools<Tools extends readonly { name: string }[], State = unknown>(
  tools: Tools,
  options: RealToolsOptions<ArgsOf<NoInfer<Tools>[number]>, NoInfer<State>>,
): RealTools<ArgsOf<Tools[number]>, State>;
/** Connects tools that the app has just built to the world's tools of the same names, and gives them back. */
export function realTools<Tools extends readonly { name: string }[]>(tools: Tools): Tools;
export function realTools(tools: unknown, options?: unknown): unknown {
  if (!isList(tools)) throw new UsageError(`${PLACE} takes a list of tools, not ${print(tools)}.`);
  const found = tools.map((tool) => connectTool(Object(tool) as SdkTool));
  return options === undefined ? (requireDeclared(found), tools) : declareTools(found, options);
}

function connectTool(tool: SdkTool): AppTool {
  const { name, description, schema } = tool;
  if (typeof tool._call !== 'function')
    throw new UsageError(
      `${PLACE}: ${print(name)} is not a tool that tool() has made, or a StructuredTool. Wrap it in tool().`,
    );
  const hasArtifact = tool.responseFormat === 'content_and_artifact';
  const own = connect<Call>(
    { tool, name, method: '_call' },
    (call) =>
      async function (input, ...rest) {
        const engine = worldFor(name);
        if (!engine) return call.call(this, input, ...rest);
        const perform = () => resultOf(call.call(this, input, ...rest));
        // A tool that takes one text is offered to the model with an argument of this name.
        const args = asJson(isRecord(input) ? input : { input });
        let result: unknown;
        try {
          const config = Object(rest[1]) as { context?: unknown; toolCall?: { id?: unknown } };
          result = await callThrough(engine, name, args, {
            valid: { value: input },
            appContext: config.context,
            callId: config.toolCall?.id,
            perform,
          });
        } catch (error) {
          if (error instanceof HandledError) return error.answer;
          throw error;
        }
        const declared = engine.blueprint.tools.get(name);
        const isFaked = declared && (declared.own?.mode ?? 'fake') === 'fake';
        return isFaked && hasArtifact ? [result ?? null, undefined] : isFaked ? (result ?? null) : result;
      },
  );
  const logged = (result: unknown) => (hasArtifact && isList(result) ? result[0] : result);
  return {
    name,
    description,
    parameters: schema,
    logged,
    run: (args) =>
      resultOf(
        own.call(tool, args, undefined, {
          toolCall: { type: 'tool_call', id: name, name, args },
          context: lazyContext(name),
        }),
      ),
  };
}

/** A tool may yield progress, and then return its result. Its call lasts until then. */
async function resultOf(started: unknown): Promise<unknown> {
  const result = await started;
  const { status, tool_call_id: callId, content } = Object(result) as Record<string, unknown>;
  // A ToolMessage may tell of a failure.
  if (status === 'error' && callId !== undefined) throw new HandledError(result, content);
  if (!(Symbol.asyncIterator in Object(result)) || !('next' in Object(result))) return result;
  for (;;) {
    const step = await (result as AsyncGenerator<unknown, unknown>).next();
    if (step.done) return step.value;
  }
}
