import { checkOptions, kinds } from '../../util/json/check-options';
import { isRecord, type JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import { tagOf } from '../../util/realms';
import { suggest } from '../../util/text/suggest';
import { UsageError } from '../../util/text/usage-error';
import type { OwnTool } from './own-tool';
import { compileParameters, type Parameters } from './parameters';
import type { ToolContext } from './tool-types';

interface ToolOptions {
  description?: string;
  parameters?: unknown;
  readOnly?: boolean;
  run(args: unknown, context: ToolContext<unknown>): unknown;
}

export interface CompiledTool extends ToolOptions {
  name: string;
  parameters: Parameters;
  own?: OwnTool;
}

/** With `observesAll`, the app may have any other tool as well. */
export type ToolTable = ReadonlyMap<string, CompiledTool> & { observesAll?: true };

const TOOL_OPTIONS = { description: kinds.text, parameters: kinds.anything, readOnly: kinds.flag, run: kinds.callback };

export function compileTools(
  build: (tool: <T>(options: T) => T) => unknown = () => ({}),
  observe: readonly string[] | 'all' = [],
): ToolTable {
  const tools = build((options) => options);
  if (!isRecord(tools)) {
    throw new UsageError(
      `defineWorld: "tools" must return an object, as in (tool) => ({ name: tool({ run }) }). It returned ${print(tools)}.`,
    );
  }
  const table = new Map<string, CompiledTool>(
    Object.entries(tools).map(([name, given]) => {
      const place = `Tool ${print(name)}`;
      checkOptions(place, given, TOOL_OPTIONS, ['run']);
      const options = given as ToolOptions;
      const parameters = compileParameters(place, options.parameters);
      const own = tagOf<OwnTool>(given, 'own tool');
      const tool = { ...options, name, parameters, own };
      return [name, own?.mode === 'observed' ? observed(tool) : tool];
    }),
  );
  if (observe === 'all') return Object.assign(table, { observesAll: true as const });
  for (const name of observe) {
    const tool = table.get(name) ?? observedTool(name);
    if (table.has(name) && (table.get(name)?.own?.mode ?? 'fake') === 'fake') {
      throw new UsageError(`defineWorld: ${print(name)} is in "observe", and has a fake too. Remove one of them.`);
    }
    table.set(name, observed(tool));
  }
  return table;
}

/** A call of an observed tool that no SDK is making, such as the audit's, does nothing, and is only logged and checked. */
function observed(tool: Omit<CompiledTool, 'run'>): CompiledTool {
  const { own = { isRemote: true, isNamedOnly: true, allowHosts: [] } } = tool;
  return { ...tool, readOnly: true, run() {}, own: { ...own, mode: 'observed' } };
}

/** A tool of which nothing is known but what the model was told. */
export function observedTool(name: string, schema?: () => JsonObject | undefined): CompiledTool {
  const described = schema && { jsonSchema: schema, validatedSchema: schema };
  return observed({ name, parameters: { ...compileParameters('', undefined), ...described } });
}

/** For a check, which may name a tool that the world only sees the app call. */
export function toolNamed(place: string, name: unknown, tools: ToolTable): CompiledTool {
  const isUnseen = tools.observesAll && typeof name === 'string' && !tools.has(name);
  return isUnseen ? observedTool(name) : requireTool(place, name, tools);
}

/** The app or the provider runs this tool by itself, so no call of it reaches the world. */
export const isObserved = (tools: ToolTable, name: string) =>
  tools.has(name) ? tools.get(name)?.own?.isRemote === true : tools.observesAll === true;

export function noSuchTool(name: string, tools: ToolTable): string {
  if (tools.observesAll)
    return `The world cannot call ${print(name)}: with observe: 'all' it sees the app's tools only in the model's traffic. Have a script ask for the call, or in place of reference calls use expect.changes.`;
  return `There is no tool named ${print(name)}. ${suggest(name, [...tools.keys()])}`;
}

/** A name that the world lacks would make a rule or an expectation hold for no reason. */
export function requireTool(place: string, name: unknown, tools: ToolTable): CompiledTool {
  const tool = typeof name === 'string' ? tools.get(name) : undefined;
  if (!tool) throw new UsageError(`${place}: ${noSuchTool(String(name), tools)}`);
  return tool;
}

/** The arguments that a tool's schema names, or `undefined` where it may take others. */
export function declaredArguments(tool: CompiledTool): string[] | undefined {
  return declaredFields(tool.parameters.jsonSchema() ?? {}, tool.parameters.names);
}

export function declaredFields(schema: JsonObject, otherwise: string[] = []): string[] | undefined {
  const names = isRecord(schema.properties) ? Object.keys(schema.properties) : otherwise;
  const takesOthers = ['additionalProperties', 'patternProperties', 'allOf', 'anyOf', 'oneOf', '$ref'].some(
    (keyword) => schema[keyword],
  );
  return names.length === 0 || takesOthers ? undefined : names;
}

/** Refuses an argument that none of these tools can have. */
export function requireArguments(place: string, names: readonly string[], tools: readonly CompiledTool[]): void {
  const declared = names.length > 0 ? tools.map(declaredArguments) : [];
  if (declared.includes(undefined)) return;
  const known = declared.flatMap((list) => list ?? []);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const owners = tools.map((tool) => tool.name).join(' or ');
  throw new UsageError(`${place}: ${print(unknown)} is not an argument of ${owners}. ${suggest(unknown, known)}`);
}
