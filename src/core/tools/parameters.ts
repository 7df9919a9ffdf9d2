import type Ajv from 'ajv';
import { isRecord, type JsonObject } from '../../util/json/json';
import { formatPath } from '../../util/json/path';
import { print } from '../../util/json/print';
import { messageOf } from '../../util/text/message-of';
import { UsageError } from '../../util/text/usage-error';
import { inlineRoot } from './inline-root';
import { jsonSchemaOf } from './json-schema-of';
import type { SchemaIssue, StandardSchema } from './tool-types';

export type Validation = { value: unknown } | { problem: string };

/** A tool's `parameters`, whichever kind of schema they were given as. */
export interface Parameters {
  validate(args: JsonObject): Promise<Validation> | Validation;
  /** What a model is told. Absent where the schema library cannot say. */
  jsonSchema(): JsonObject | undefined;
  /** The arguments as `run` gets them, after any transform. */
  validatedSchema(): JsonObject | undefined;
  /** The arguments' names, for a schema that has no JSON Schema to give them. */
  names?: string[];
  /** The schema as it was given, for SDKs that describe it in a way of their own. */
  standardSchema?: StandardSchema;
}

export function compileParameters(place: string, schema: unknown): Parameters {
  if (schema === undefined) {
    const jsonSchema = () => ({ type: 'object', properties: {} });
    return { validate: (value) => ({ value }), jsonSchema, validatedSchema: jsonSchema };
  }
  if (isStandardSchema(schema)) return fromStandardSchema(schema);
  // A bare map of fields is a valid JSON Schema too, and one that would accept everything.
  if (!isRecord(schema) || !looksLikeJsonSchema(schema)) {
    throw new UsageError(
      `${place}: "parameters" must be a Standard Schema, such as z.object({ … }), or a JSON Schema, ` +
        `such as { type: "object", properties: { … } }. It is ${print(schema)}.`,
    );
  }
  return fromJsonSchema(place, schema as JsonObject);
}

function isStandardSchema(schema: unknown): schema is StandardSchema {
  return (typeof schema === 'object' || typeof schema === 'function') && schema !== null && '~standard' in schema;
}

function looksLikeJsonSchema(schema: Record<string, unknown>): boolean {
  if ('type' in schema) return [schema.type].flat().includes('object');
  const keywords = ['properties', 'required', 'additionalProperties', '$ref', 'anyOf', 'oneOf', 'allOf'];
  return Object.keys(schema).length === 0 || keywords.some((keyword) => keyword in schema);
}

function summarize(issues: readonly SchemaIssue[]): Validation {
  const lines = issues.slice(0, 5).map(({ path = [], message }) => {
    const steps = path.map((step) => String(typeof step === 'object' ? step.key : step));
    return steps.length > 0 ? `${formatPath(steps)}: ${message}` : message;
  });
  return { problem: lines.join('; ') + (issues.length > 5 ? `; and ${issues.length - 5} more` : '') };
}

function fromStandardSchema(schema: StandardSchema): Parameters {
  const standard = schema['~standard'];
  const converted: Partial<Record<'input' | 'output', { schema: JsonObject | undefined }>> = {};
  const convert = (side: 'input' | 'output') => (converted[side] ??= { schema: jsonSchemaOf(schema, side) }).schema;
  return {
    async validate(args) {
      try {
        const result = await standard.validate(args);
        return result.issues ? summarize(result.issues) : { value: result.value };
      } catch (error) {
        return { problem: messageOf(error) };
      }
    },
    jsonSchema: () => convert('input'),
    validatedSchema: () => convert('output'),
    names: valibotNames(schema),
    standardSchema: schema,
  };
}

function valibotNames(schema: StandardSchema): string[] | undefined {
  const { type, entries } = schema as { type?: unknown; entries?: unknown };
  const takesNoOthers = schema['~standard'].vendor === 'valibot' && (type === 'object' || type === 'strict_object');
  return takesNoOthers && isRecord(entries) ? Object.keys(entries) : undefined;
}

/** Unicode mode, which `\p{L}` needs, refuses spare escapes such as `\-` that most other languages take. */
function compilePattern(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

const validators = new Map<string, Ajv>();

// ajv is loaded on first use, since it is slow to load and most test files have no JSON Schema.
function ajvFor(dialect: string): Ajv {
  const entry = dialect.includes('2020-12') ? 'ajv/dist/2020' : dialect.includes('2019-09') ? 'ajv/dist/2019' : 'ajv';
  let ajv = validators.get(entry);
  if (!ajv) {
    const { default: Validator } = require(entry) as typeof import('ajv');
    const { default: addFormats } = require('ajv-formats') as typeof import('ajv-formats');
    // ajv asks for the function's name, which it would use in code that it writes to a file.
    const code = { regExp: Object.assign(compilePattern, { code: 'compilePattern' }) };
    // ajv's strict mode is off, because schemas written for models carry their vendors' own keywords.
    ajv = addFormats(new Validator({ strict: false, ownProperties: true, addUsedSchema: false, logger: false, code }));
    validators.set(entry, ajv);
  }
  return ajv;
}

function fromJsonSchema(place: string, schema: JsonObject): Parameters {
  let check;
  try {
    check = ajvFor(typeof schema.$schema === 'string' ? schema.$schema : '').compile({ ...schema, $async: false });
  } catch (error) {
    throw new UsageError(
      `${place}: "parameters" is not a valid JSON Schema (draft-07, 2019-09 or 2020-12): ${messageOf(error)}`,
    );
  }
  const described = inlineRoot(schema);
  return {
    validate(args) {
      if (check(args)) return { value: args };
      const issues = (check.errors ?? []).map(({ instancePath, message = 'is invalid', params }) => {
        const detail: unknown = params.additionalProperty ?? params.allowedValues;
        const path = instancePath.split('/').slice(1);
        return { path, message: detail === undefined ? message : `${message}: ${print(detail)}` };
      });
      return summarize(issues);
    },
    jsonSchema: () => described,
    validatedSchema: () => described,
  };
}
