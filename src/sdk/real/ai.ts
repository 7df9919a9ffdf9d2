import { isRecord } from '../../util/json/json';
import { print } from '../../util/json/print';
import { kindOf } from '../../edge/model/protocols/hosted-tools';
import { UsageError } from '../../util/text/usage-error';
import { asJson } from '../../core/tools/own-tool';
import { isAsyncIterable } from './async-iterable';
import { conventionOf } from './ai-conventions';
import { callThrough, connect, worldFor } from './connect';
import {
  declareOrReturn,
  PLACE,
  standardSchema,
  type AppTool,
  type RealTools,
  type RealToolsOptions,
} from './declare-tools';

type Execute = (this: unknown, input: unknown, options: object) => unknown;

interface SdkTool {
  description?: unknown;
  inputSchema?: unknown;
  execute?: Execute;
  type?: unknown;
  /** For a provider's tool, as in `openai.web_search`. */
  id?: unknown;
  args?: { serverLabel?: string };
}

/** What the SDK's `jsonSchema()` and `zodSchema()` make. */
interface SdkSchema {
  jsonSchema: unknown;
  validate?(value: unknown): PromiseLike<Validated> | Validated;
}

type Validated = { success: true; value: unknown } | { success: false; error: Error };

type ArgsOf<Tools> = {
  [Name in keyof Tools]: Tools[Name] extends { execute?: (input: infer Input, options: never) => unknown }
    ? Input
    : unknown;
};

/**
 * The app's own tools of the Vercel AI SDK or Mastra, for `defineWorld`. During a run, their calls go through its world.
 *
 * @example
 * const shop = defineWorld({
 *   state: { emails: [] as string[] },
 *   tools: realTools(tools, { real: ['get_order'], fake: { send_email: ({ to }, { state }) => state.emails.push(to) } }),
 * });
 */
export function realTools<Tools extends Record<string, object>, State = unknown>(
  tools: Tools,
  options: RealToolsOptions<ArgsOf<NoInfer<Tools>>, NoInfer<State>>,
): RealTools<ArgsOf<Tools>, State>;
/**
 * Connects tools that the app has just built to the world's tools of the same names, and gives them back.
 *
 * @example
 * const tools = realTools(toolsFor(user));
 */
export function realTools<Tools extends Record<string, object>>(tools: Tools): Tools;
export function realTools(tools: unknown, options?: unknown): unknown {
  // A module's exports, as `import * as tools` gives them, are a record too.
  if (!isRecord(tools)) throw new UsageError(`${PLACE} takes a record of tools by name, not ${print(tools)}.`);
  const found = Object.entries(tools).map(([name, tool]) => connectTool(name, tool as SdkTool | undefined));
  return declareOrReturn(tools, found, options);
}

function connectTool(name: string, tool: SdkTool | undefined): AppTool {
  if (!tool?.inputSchema)
    throw new UsageError(`${PLACE}: ${name} has no inputSchema, as a tool of "ai" 5 or later has.`);
  const description = typeof tool.description === 'string' ? tool.description : undefined;
  const provided = providedAs(tool);
  // The SDK's schema of a tool that the provider runs is often empty, and would strip what the model sent.
  if (provided && !tool.execute) return { name, description, provided };
  const described = { name, description, parameters: schemaOf(tool.inputSchema), provided };
  if (!tool.execute) return described;
  const convention = conventionOf(tool);
  const own = connect<Execute>(
    { tool, name, method: 'execute' },
    (execute) =>
      function (input, options) {
        const engine = worldFor(name);
        if (!engine) return execute.call(this, input, options);
        const perform = () => lastOf(execute.call(this, input, options));
        const { args, appContext, callId } = convention.read(input, options);
        return callThrough(engine, name, asJson(args), { valid: { value: args }, appContext, callId, perform });
      },
  );
  const run = (args: unknown) =>
    lastOf(own.call(tool, ...convention.write(args, { toolCallId: name, messages: [] }, name)));
  return { ...described, run };
}

function providedAs({ type, id, args }: SdkTool): AppTool['provided'] {
  // Before version 6 of `ai`, the type was 'provider-defined'.
  const isProviders = type === 'provider' || type === 'provider-defined';
  return isProviders && typeof id === 'string' ? { kind: kindOf(id), server: args?.serverLabel } : undefined;
}

function schemaOf(given: unknown): unknown {
  if ('~standard' in (given as object)) return given;
  const schema = () => (typeof given === 'function' ? (given as () => SdkSchema)() : (given as SdkSchema));
  return standardSchema(
    () => schema().jsonSchema,
    async (value) => {
      const checked = (await schema().validate?.(value)) ?? { success: true, value };
      if (!checked.success) throw checked.error;
      return checked;
    },
  );
}

/** A tool may yield results as it goes, of which the model gets the last. The call lasts until then. */
async function lastOf(result: unknown): Promise<unknown> {
  if (!isAsyncIterable(result)) return result;
  let last: unknown;
  for await (last of result);
  return last;
}
