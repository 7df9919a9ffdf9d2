import { equalJson } from '../util/json/equal-json';
import { isList, isRecord, ownField, type Json, type JsonObject } from '../util/json/json';
import type { ObjectSchema } from './world-tools';

const COMBINERS = ['allOf', 'anyOf', 'oneOf'];
/** Keywords that hold a schema or a list of them. Others, such as `default`, may hold data that looks like one. */
const NESTING = [
  ...COMBINERS,
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains', 'not', 'if', 'then', 'else'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames'],
];
/** Keywords that hold schemas by name. */
const NAMING = ['properties', 'patternProperties', 'definitions', '$defs', 'dependencies', 'dependentSchemas'];

interface Fields {
  properties: [name: string, schema: Json][];
  required: Json[];
}

/** Anthropic takes only JSON Schema 2020-12, with no `anyOf`, `oneOf` or `allOf` at the top. Any other is unchanged. */
export function forAnthropic(schema: ObjectSchema): ObjectSchema {
  return flattened(withPrefixItems(schema as JsonObject) as JsonObject) as ObjectSchema;
}

/** Draft-07 writes a tuple as a list in `items`, and its rest in `additionalItems`. */
function withPrefixItems(schema: Json): Json {
  if (isList(schema)) return schema.map(withPrefixItems);
  if (!isRecord(schema)) return schema;
  const converted = mapValues(schema, (value, keyword) => {
    if (NAMING.includes(keyword) && isRecord(value)) return mapValues(value, withPrefixItems);
    return NESTING.includes(keyword) ? withPrefixItems(value) : value;
  });
  const { items, additionalItems, ...rest } = converted;
  if (!isList(items)) return converted;
  return {
    ...rest,
    ...(items.length > 0 && { prefixItems: items }),
    ...(additionalItems !== undefined && { items: additionalItems }),
  };
}

/** Merges the branches into one object with all their fields. That takes more than the schema did, so the branches are told in words. */
function flattened(schema: JsonObject): JsonObject {
  const combined = Object.entries(schema).filter(([keyword]) => COMBINERS.includes(keyword));
  if (combined.length === 0) return schema;
  const { properties, required } = fieldsOf(schema, schema, []);
  const forms = new Map<string, Json[]>();
  for (const [name, form] of properties) {
    const others = forms.get(name) ?? [];
    if (!others.some((other) => equalJson(other, form))) forms.set(name, [...others, form]);
  }
  const inWords = `The arguments must also fit this JSON Schema: ${JSON.stringify(Object.fromEntries(combined))}`;
  return {
    ...Object.fromEntries(Object.entries(schema).filter(([keyword]) => !COMBINERS.includes(keyword))),
    description: typeof schema.description === 'string' ? `${schema.description}\n\n${inWords}` : inWords,
    properties: Object.fromEntries([...forms].map(([name, anyOf]) => [name, anyOf.length > 1 ? { anyOf } : anyOf[0]!])),
    required: [...new Set(required)],
  };
}

/** The fields that any branch has, and the names of those that are required whichever branch is taken. */
function fieldsOf(schema: Json | undefined, root: JsonObject, within: readonly Json[]): Fields {
  if (!isRecord(schema) || within.includes(schema)) return { properties: [], required: [] };
  const inside = (part: Json | undefined) => fieldsOf(part, root, [...within, schema]);
  const parts = [
    {
      properties: Object.entries(isRecord(schema.properties) ? schema.properties : {}),
      required: listIn(schema.required),
    },
    inside(resolve(schema.$ref, root)),
    ...listIn(schema.allOf).map(inside),
    ...[schema.anyOf, schema.oneOf].map((branches) => eitherOf(listIn(branches).map(inside))),
  ];
  return { properties: parts.flatMap((part) => part.properties), required: parts.flatMap((part) => part.required) };
}

function eitherOf(branches: readonly Fields[]): Fields {
  return {
    properties: branches.flatMap((branch) => branch.properties),
    required: branches[0]?.required.filter((name) => branches.every(({ required }) => required.includes(name))) ?? [],
  };
}

function resolve(reference: Json | undefined, root: JsonObject): Json | undefined {
  if (typeof reference !== 'string' || !reference.startsWith('#/')) return undefined;
  let found: Json | undefined = root;
  for (const step of reference.split('/').slice(1)) {
    found = isRecord(found) ? ownField(found, step.replaceAll('~1', '/').replaceAll('~0', '~')) : undefined;
  }
  return found;
}

function listIn(value: Json | undefined): Json[] {
  return isList(value) ? [...value] : [];
}

function mapValues(record: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}
