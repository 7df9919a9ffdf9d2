import { contextOf } from '../run/run-context';
import { UsageError } from '../util/text/usage-error';
import { requireEngine } from '../core/world/expose';
import type { StandardSchema } from '../core/tools/tool-types';

export interface ObjectSchema {
  type: 'object';
  properties: Record<string, object>;
  [keyword: string]: unknown;
}

/** A tool as a model is told of it. */
export interface ToolDescription {
  name: string;
  description: string;
  parameters: ObjectSchema;
}

export function describeTools(place: string, world: object): ToolDescription[] {
  const tools = [...requireEngine(place, world).blueprint.tools.values()];
  return tools
    .filter(({ own }) => own?.mode !== 'observed')
    .map(({ name, description = '', parameters }) => {
      const schema = parameters.jsonSchema();
      if (!schema && !contextOf(world)?.traffic.isScripted()) {
        throw new UsageError(
          `${place}: the schema of ${name} gives no JSON Schema, so a model cannot be told its arguments. ` +
            'Use zod 3.25 or later, or arktype, wrap a valibot schema in toStandardJsonSchema(), or write a JSON Schema.',
        );
      }
      // A copy, since SDKs edit the schemas that they are given, and every run shares this one.
      const { $schema: _, ...rest } = JSON.parse(JSON.stringify(schema ?? {})) as Record<string, unknown>;
      return { name, description, parameters: { properties: {}, ...rest, type: 'object' } };
    });
}

/** For SDKs that describe a zod schema in a way of their own. */
export function zodSchemaOf(world: object, name: string): StandardSchema | undefined {
  const schema = requireEngine('An adapter', world).blueprint.tools.get(name)?.parameters.standardSchema;
  return schema?.['~standard'].vendor === 'zod' ? schema : undefined;
}

/** Tells the run when an SDK reads this field to describe the tool, and so has the world's tool under that name. */
export function noteOffers<Tool extends object>(world: object, name: string, tool: Tool, field: keyof Tool): Tool {
  let value = tool[field];
  const get = () => (contextOf(world)?.scope.emit({ kind: 'tool-offered', name }), value);
  return Object.defineProperty(tool, field, { get, set: (next: typeof value) => (value = next), enumerable: true });
}
