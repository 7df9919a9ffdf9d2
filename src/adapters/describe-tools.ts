import type { JsonObject } from '../json/json';
import { contextOf } from '../runner/run-context';
import { UsageError } from '../text/usage-error';
import { requireEngine } from '../world/expose';

/** A tool as a model is told of it. */
export interface ToolDescription {
  name: string;
  description?: string;
  parameters: JsonObject;
}

export function describeTools(place: string, world: object): ToolDescription[] {
  return [...requireEngine(place, world).blueprint.tools.values()].map(({ name, description, parameters }) => {
    const schema = parameters.jsonSchema();
    if (!schema && !contextOf(world)?.traffic.isScripted()) {
      throw new UsageError(
        `${place}: the schema of ${name} gives no JSON Schema, so a model cannot be told its arguments. ` +
          'Use zod 4 or arktype, wrap a valibot schema in toStandardJsonSchema(), or write a JSON Schema.',
      );
    }
    const { $schema: _, ...rest } = schema ?? {};
    return { name, ...(description !== undefined && { description }), parameters: { type: 'object', ...rest } };
  });
}
