import type { JsonObject } from '../../util/json/json';
import { inlineRoot } from './inline-root';
import type { StandardSchema } from './tool-types';

type Side = 'input' | 'output';
type Zod4 = import('zod/v4/core').$ZodType;
type Zod3 = import('zod/v3').ZodType;

/** The JSON Schema of what a Standard Schema takes in or gives out, or `undefined` where its library cannot say. */
export function jsonSchemaOf(schema: StandardSchema, io: Side): JsonObject | undefined {
  const converted = convert(schema, io);
  return converted && inlineRoot(converted);
}

function convert(schema: StandardSchema, io: Side): JsonObject | undefined {
  const { vendor, jsonSchema } = schema['~standard'] as {
    vendor: string;
    jsonSchema?: Record<Side, (options: object) => JsonObject>;
  };
  try {
    if (jsonSchema) return jsonSchema[io]({ target: 'draft-07', libraryOptions: zodOptions(io) });
    if (vendor !== 'zod') return undefined;
    if ('_zod' in schema) return fromZod4(schema as Zod4, io);
    return io === 'input' ? fromZod3(schema as Zod3) : undefined;
  } catch {
    // A converter throws for a schema that JSON Schema cannot express, and zod before 3.25 has none to load.
    return undefined;
  }
}

/** What a model must send for the types that JSON lacks, and that a schema makes by coercion or in `preprocess`. */
const SENT_AS: Partial<Record<string, JsonObject>> = {
  date: { type: 'string', format: 'date-time' },
  bigint: { type: 'integer' },
};

function zodOptions(io: Side) {
  function override({ zodSchema, jsonSchema }: { zodSchema: Zod4; jsonSchema: object }): void {
    if (io === 'input') Object.assign(jsonSchema, { ...SENT_AS[zodSchema._zod.def.type], ...jsonSchema });
  }
  return { unrepresentable: 'any', override } as const;
}

/** Schemas of zod/mini, and of zod before 4.2, do not carry their converter. */
function fromZod4(schema: Zod4, io: Side): JsonObject {
  const { globalRegistry, registry, toJSONSchema } = require('zod/v4/core') as typeof import('zod/v4/core');
  // Descriptions are in a registry. Older versions have one for each copy of zod, and an ES module has its own copy.
  const metadata = Object.assign(registry<Record<string, unknown>>(), {
    get: (part: Zod4 & { meta?(): Record<string, unknown> | undefined }) => part.meta?.() ?? globalRegistry.get(part),
  });
  return toJSONSchema(schema, { target: 'draft-7', io, metadata, ...zodOptions(io) }) as JsonObject;
}

/** zod 3 has no converter. Of those in `openai`, this one leaves optional arguments optional. */
function fromZod3(parameters: Zod3): JsonObject {
  const { zodRealtimeFunction } = require('openai/helpers/zod') as typeof import('openai/helpers/zod');
  return zodRealtimeFunction({ name: 'arguments', parameters }).parameters as JsonObject;
}
