import { checkOptions, kinds } from '../json/check-options';
import { messageOf } from '../text/message-of';
import { UsageError } from '../text/usage-error';
import { requireEngine } from '../world/expose';
import { describeTools, type ObjectSchema, type ToolDescription } from './describe-tools';

export interface StrictOption {
  /** Describes the tools for OpenAI's strict mode, as the SDK would describe tools of its own. */
  strict?: boolean;
}

/** An SDK's own way from a zod schema to the JSON Schema that it sends. */
type FromZod = (schema: object, name: string) => unknown;

export function isStrict(place: string, options: StrictOption): boolean {
  checkOptions(place, options, { strict: kinds.flag });
  return options.strict === true;
}

export function describeStrictTools(place: string, world: object, fromZod: FromZod = byOpenai): ToolDescription[] {
  const { tools } = requireEngine(place, world).blueprint;
  return describeTools(place, world).map((tool) => {
    const given = tools.get(tool.name)?.parameters.standardSchema;
    try {
      const schema = given?.['~standard'].vendor === 'zod' ? fromZod(given, tool.name) : closed(tool.parameters);
      // A copy, since a converter may hand out one object for every run.
      return { ...tool, parameters: JSON.parse(JSON.stringify(schema)) as ObjectSchema };
    } catch (error) {
      throw new UsageError(`${place}: the schema of ${tool.name} has no strict form. ${messageOf(error)}`);
    }
  });
}

function byOpenai(schema: object, name: string): unknown {
  const { zodFunction } = require('openai/helpers/zod') as typeof import('openai/helpers/zod');
  return zodFunction({ name, parameters: schema as import('zod').ZodType }).function.parameters;
}

function closed(schema: ObjectSchema): unknown {
  const { toStrictJsonSchema } = require('openai/lib/transform') as typeof import('openai/lib/transform');
  return toStrictJsonSchema(schema);
}
