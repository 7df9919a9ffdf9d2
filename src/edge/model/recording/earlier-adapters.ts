import { isList, isRecord, ownField, type Json } from '../../../util/json/json';

/** What `ai` puts around a message on bad arguments, and the stack that LangChain puts after one. */
const WRAPPERS = [
  /^Invalid input for tool \S+: Type validation failed: Value: .*\.\nError message: /,
  /(?:\n {4}at .*)+(?=\n Please fix the error and try again\.$)/,
];

const unwrapped = (text: string) => WRAPPERS.reduce((rest, wrapper) => rest.replace(wrapper, ''), text);

/**
 * Whether two requests differ only as this package's adapters have come to: in the words around a refusal of bad
 * arguments, and in closing the objects of a schema for LangChain. Recordings from before then still replay.
 */
export function sameButForAdapters(recorded: Json | undefined, sent: Json | undefined, inSchema = false): boolean {
  if (typeof recorded === 'string' && typeof sent === 'string') return unwrapped(recorded) === unwrapped(sent);
  if (isList(recorded) && isList(sent))
    return (
      recorded.length === sent.length && recorded.every((item, at) => sameButForAdapters(item, sent[at], inSchema))
    );
  if (!isRecord(recorded) || !isRecord(sent)) return recorded === sent;
  const isNowClosed = inSchema || (sent.$schema !== undefined && recorded.$schema === undefined);
  const now = isNowClosed ? opened(sent, recorded) : sent;
  const fields = [...Object.keys(recorded), ...Object.keys(now)];
  return fields.every((field) => sameButForAdapters(ownField(recorded, field), ownField(now, field), isNowClosed));
}

type Schema = Record<string, Json | undefined>;

function opened({ $schema: _, ...schema }: Schema, recorded: Schema): Schema {
  const { properties, required } = schema;
  if (schema.additionalProperties === false && recorded.additionalProperties === undefined)
    delete schema.additionalProperties;
  if (!isList(required) || !isRecord(properties)) return schema;
  // LangChain requires even an argument that has a default.
  const needed = required.filter(
    (name) => !Object.hasOwn(Object(ownField(properties, name as string)) as object, 'default'),
  );
  return { ...schema, required: needed.length > 0 ? needed : undefined };
}
