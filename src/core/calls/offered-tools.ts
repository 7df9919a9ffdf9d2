import type { Json, JsonObject } from '../../util/json/json';
import { doubt, type Doubt } from '../../util/text/doubt';
import { oneLine } from '../../util/text/one-line';
import { suggest } from '../../util/text/suggest';
import { observedTool, type CompiledTool, type ToolTable } from '../tools/compile-tools';
import { compileParameters } from '../tools/parameters';

/** The tools that a run's agent has offered its model, with their schemas. A schema is read only if something asks for it. */
export type OfferedTools = Map<string, () => JsonObject | undefined>;

/** A world's own tools, and for one that observes all, those that were offered, each with and without its namespace. */
export function withOffered(declared: ToolTable, offered: OfferedTools): ToolTable {
  if (!declared.observesAll) return declared;
  const named = (nameOf: (name: string) => string) =>
    [...offered].map(([name, schema]): [string, CompiledTool] => [nameOf(name), observedTool(nameOf(name), schema)]);
  const all = [...named(withoutNamespace), ...named((name) => name), ...declared];
  return Object.assign(new Map(all), { observesAll: true as const });
}

/** Whether an offered schema refuses these arguments. A schema that cannot be read refuses none. */
export function misfits(schema: JsonObject | undefined, args: Json): boolean {
  try {
    return 'problem' in compileParameters('', schema).validate(args as JsonObject);
  } catch {
    return false;
  }
}

export const withoutNamespace = (name: string) => name.replace(/^.*\./, '');

/** For a check that holds if a tool is not called. `tools` are all that there were. */
export function neverOffered(check: string, name: string, tools: ToolTable): Doubt[] {
  if (tools.has(name)) return [];
  const others = [...tools.keys()].map((each) => oneLine(each, 80));
  const hint = others.length > 0 ? suggest(name, others) : 'It was offered no tool.';
  return [
    doubt('not-offered', `${check} names ${name}, which the model was never offered, so it checked nothing. ${hint}`),
  ];
}
