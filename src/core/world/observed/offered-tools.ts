import type { JsonObject } from '../../../util/json/json';
import { oneLine } from '../../../util/text/one-line';
import { suggest } from '../../../util/text/suggest';
import { doubt, type Doubt } from '../../../util/text/doubt';
import { declaredFields, observedTool, type CompiledTool, type ToolTable } from '../../tools/compile-tools';

/** The tools that a run's agent has offered its model. */
export class OfferedTools {
  /** A schema is read only if something asks for it. */
  private readonly schemas = new Map<string, () => JsonObject | undefined>();

  get names(): string[] {
    return [...this.schemas.keys()];
  }

  add(name: string, schema: () => JsonObject | undefined): void {
    this.schemas.set(name, schema);
  }

  schemaOf(name: string): JsonObject | undefined {
    return this.schemas.get(name)?.();
  }

  fieldsOf(name: string): string[] | undefined {
    return declaredFields(this.schemaOf(name) ?? {});
  }

  /** With those that a world declares, for what could not be checked before the run. */
  beside(declared: ToolTable): ToolTable {
    const own = this.names.map((name): [string, CompiledTool] => [name, observedTool(name, this.schemas.get(name))]);
    return Object.assign(new Map([...own, ...declared]), { observesAll: true as const });
  }
}

/** For a check that holds if a tool is not called. `tools` are all that there were. */
export function neverOffered(check: string, name: string, tools: ToolTable): Doubt[] {
  if (tools.has(name)) return [];
  const others = [...tools.keys()].map((each) => oneLine(each, 80));
  const hint = others.length > 0 ? suggest(name, others) : 'It was offered no tool.';
  return [
    doubt('not-offered', `${check} names ${name}, which the model was never offered, so it checked nothing. ${hint}`),
  ];
}
