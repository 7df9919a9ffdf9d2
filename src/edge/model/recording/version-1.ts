import { isList, isRecord, ownField, type Json, type JsonObject } from '../../../util/json/json';

/** What `ai` puts before a message on bad arguments. */
const WRAPPER = /^Invalid input for tool \S+: Type validation failed: Value: .*\.\nError message: /;

/**
 * Migrates a request from a file of version 1, whose adapters may have left out that wrapper, and left the objects of a
 * schema for LangChain open. The file does not name its SDK, so today's request, `sent`, tells where either applies.
 */
export function fromVersion1(recorded: Json, sent: Json | undefined, inSchema = false): Json {
  if (typeof sent === 'string') return sent.replace(WRAPPER, '') === recorded ? sent : recorded;
  if (isList(recorded) && isList(sent)) return recorded.map((item, at) => fromVersion1(item, sent[at], inSchema));
  if (!isRecord(recorded) || !isRecord(sent)) return recorded;
  const isNowClosed = inSchema || (sent.$schema !== undefined && recorded.$schema === undefined);
  const fields = Object.entries(isNowClosed ? closed(recorded, sent) : recorded);
  return Object.fromEntries(fields.map(([key, value]) => [key, fromVersion1(value, ownField(sent, key), isNowClosed)]));
}

function closed(schema: JsonObject, { $schema, additionalProperties, properties, required }: JsonObject): JsonObject {
  // LangChain requires even an argument that has a default.
  const hasDefault = (name: Json) => {
    const property = isRecord(properties) ? ownField(properties, name as string) : undefined;
    return isRecord(property) && Object.hasOwn(property, 'default');
  };
  const needed = isList(required) && required.filter((name) => !hasDefault(name));
  return {
    ...($schema !== undefined && { $schema }),
    ...(additionalProperties === false && { additionalProperties }),
    ...schema,
    ...(needed && JSON.stringify(needed) === JSON.stringify(schema.required ?? []) && { required }),
  };
}
