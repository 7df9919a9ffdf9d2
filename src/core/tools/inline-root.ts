import { equalJson } from '../../util/json/equal-json';
import { isList, isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';

const DEFINITION = /^#\/(definitions|\$defs)\/([^/]+)$/;

/**
 * The schema with its properties at the top, which is the only place where providers and rules look for them. A named
 * schema, such as zod's with `.meta({ id })`, is only a reference there.
 */
export function inlineRoot(root: JsonObject): JsonObject {
  const followed = new Map<string, [table: string, name: string]>();

  function partsOf({ $ref, allOf, ...own }: JsonObject): JsonObject[] | undefined {
    const others: (Json | undefined)[] = isList(allOf) ? [...allOf] : [];
    if (typeof $ref === 'string' && !followed.has($ref)) {
      const [, table = '', step = ''] = DEFINITION.exec($ref) ?? [];
      const name = step.replaceAll('~1', '/').replaceAll('~0', '~');
      followed.set($ref, [table, name]);
      others.push(ownField(recordIn(root[table]), name));
    }
    const inner = others.map((other) => (isRecord(other) ? partsOf(other) : undefined));
    return inner.every((parts) => parts !== undefined) ? [...inner.flat(), own] : undefined;
  }

  const parts = root.properties ? undefined : partsOf(root);
  // Two sets of alternatives cannot stand in one schema.
  if (!parts || parts.length === 1 || parts.filter((part) => part.anyOf ?? part.oneOf).length > 1) return root;
  const whole: Record<string, Json> = parts.reduce(merge);
  for (const [reference, [table, name]] of followed) {
    const { [name]: _, ...left } = recordIn(whole[table]);
    if (JSON.stringify(whole).includes(JSON.stringify(reference).slice(0, -1))) continue;
    if (Object.keys(left).length > 0) whole[table] = left;
    else delete whole[table];
  }
  return whole;
}

const recordIn = (value: Json | undefined): JsonObject => (isRecord(value) ? value : {});

function merge(one: JsonObject, other: JsonObject): Record<string, Json> {
  const both = { ...one, ...other };
  if (isList(one.required) && isList(other.required))
    both.required = [...new Set([...one.required, ...other.required])];
  if (!isRecord(one.properties) || !isRecord(other.properties)) return both;
  const earlier = one.properties;
  const later = Object.entries(other.properties).map(([name, schema]): [string, Json] => {
    const namesake = ownField(earlier, name) ?? schema;
    return [name, equalJson(namesake, schema) ? schema : { allOf: [namesake, schema] }];
  });
  return { ...both, properties: { ...earlier, ...Object.fromEntries(later) } };
}
