import { isInverse, isMatcher, isPlain, type AsymmetricMatcher } from '../../util/json/asymmetric-matcher';
import { isList, isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import { formatPath, type Path } from '../../util/json/path';
import { print } from '../../util/json/print';
import { matches } from '../diff/matches';
import { suggest } from '../../util/text/suggest';
import { UsageError } from '../../util/text/usage-error';
import { declaredFields, requireArguments, type CompiledTool } from '../tools/compile-tools';

/** Why no value that a schema allows can match a pattern. */
interface Mismatch {
  path: Path;
  /** The pattern names a field that the schema lacks, and not only a value. */
  isUnknown?: boolean;
  text: string;
}

// A reference may lead back to itself with no step into the pattern.
const MAX_REFERENCES = 50;

/**
 * Refuses a pattern of arguments that names one which none of these tools has, at any depth. Where the names are right
 * and no valid call could have the values, says why: such a pattern may still be meant for invalid calls.
 */
export function checkArgumentPattern(
  place: string,
  pattern: unknown,
  tools: readonly CompiledTool[],
): string | undefined {
  if (isPlain(pattern)) requireArguments(place, Object.keys(pattern), tools);
  // A pattern may describe the arguments as sent or as validated.
  const schemas = tools.flatMap((tool) => [tool.parameters.jsonSchema(), tool.parameters.validatedSchema()]);
  const found = likeliest(schemas.map((root = {}) => mismatchIn(root, pattern)));
  if (!found) return undefined;
  if (!found.isUnknown) return `${found.path.length > 0 ? formatPath(found.path) : 'the pattern'} ${found.text}`;
  const owners = tools.map((tool) => tool.name).join(' or ');
  throw new UsageError(`${place}: ${print(formatPath(found.path))} is not an argument of ${owners}. ${found.text}`);
}

/** If all alternatives fail, the mismatch that got furthest into the pattern. */
function likeliest(mismatchs: readonly (Mismatch | undefined)[]): Mismatch | undefined {
  if (mismatchs.includes(undefined)) return undefined;
  return (mismatchs as Mismatch[]).toSorted((one, other) => other.path.length - one.path.length)[0];
}

function mismatchIn(root: JsonObject, whole: unknown): Mismatch | undefined {
  let references = 0;

  function check(schema: Json | undefined, pattern: unknown, path: Path): Mismatch | undefined {
    if (!isRecord(schema) || pattern === undefined) return undefined;
    if (typeof schema.$ref === 'string')
      return ++references > MAX_REFERENCES ? undefined : check(resolve(root, schema.$ref), pattern, path);
    if (pattern === null && schema.nullable === true) return undefined;
    // The parts of `allOf` each list only some of the fields.
    const branches =
      schema.anyOf ?? schema.oneOf ?? (isList(schema.allOf) && schema.allOf.length === 1 && schema.allOf);
    const inBranch =
      isList(branches) && !schema.properties && likeliest(branches.map((branch) => check(branch, pattern, path)));
    if (inBranch) return inBranch;
    const text = valueMismatch(schema, pattern);
    if (text !== undefined) return { path, text };

    const sample = isMatcher(pattern) ? sampleOf(pattern) : pattern;
    const inside = isList(sample)
      ? sample.map((item, at) => (schema.prefixItems ? undefined : check(schema.items, item, [...path, at])))
      : Object.entries(isRecord(sample) ? sample : {}).map(([name, field]) => checkField(schema, name, field, path));
    return inside.find((mismatch) => mismatch?.isUnknown) ?? inside.find(Boolean);
  }

  function checkField(schema: JsonObject, name: string, pattern: unknown, parent: Path): Mismatch | undefined {
    const path = [...parent, name];
    const declared = declaredFields(schema);
    if (declared && !declared.includes(name)) return { path, isUnknown: true, text: suggest(name, declared) };
    if (pattern === undefined && isList(schema.required) && schema.required.includes(name))
      return { path, text: 'is required, and so is never absent' };
    const own = isRecord(schema.properties) ? ownField(schema.properties, name) : undefined;
    return check(own ?? (schema.patternProperties ? undefined : schema.additionalProperties), pattern, path);
  }

  return check(root, whole, []);
}

function resolve(root: JsonObject, reference: string): Json | undefined {
  if (!/^#(\/|$)/.test(reference)) return undefined;
  const steps = reference.split('/').slice(1);
  return steps.reduce<Json | undefined>((value, step) => (isRecord(value) ? ownField(value, step) : undefined), root);
}

/** What one of Jest's own matchers says of the value's form. Nothing is known of any other. */
function sampleOf(matcher: AsymmetricMatcher): unknown {
  if (isInverse(matcher) || !('sample' in matcher)) return undefined;
  const { sample } = matcher;
  const kind = matcher.constructor.name;
  if (kind === 'StringContaining' || kind === 'StringMatching') return '';
  if (kind === 'Any') return ownField<unknown>({ String: '', Number: 0, Boolean: false }, (sample as () => void).name);
  return kind === 'ObjectContaining' || kind === 'ArrayContaining' ? sample : undefined;
}

function valueMismatch(schema: JsonObject, pattern: unknown): string | undefined {
  const listed = schema.const === undefined ? schema.enum : [schema.const];
  if (isList(listed)) {
    const isListed = listed.some((value) => matches(pattern, value, { partial: true }));
    return isListed ? undefined : `is one of ${print(listed)}, and so never ${print(pattern)}`;
  }
  const sample = isMatcher(pattern) ? sampleOf(pattern) : pattern;
  const types = [schema.type ?? []].flat() as string[];
  if (sample !== undefined && types.length > 0 && !types.some((type) => isOfType(sample, type)))
    return `is of type ${types.join(' or ')}, and so never ${print(pattern)}`;
  const broken = Object.entries(LIMITS).find(([keyword, holds]) => {
    const limit = schema[keyword];
    return typeof limit === 'number' && !holds(pattern, limit);
  });
  return broken && `has the ${broken[0]} ${print(schema[broken[0]])}, and so is never ${print(pattern)}`;
}

const LIMITS: Record<string, (value: unknown, limit: number) => boolean> = {
  minimum: (value, limit) => typeof value !== 'number' || value >= limit,
  maximum: (value, limit) => typeof value !== 'number' || value <= limit,
  exclusiveMinimum: (value, limit) => typeof value !== 'number' || value > limit,
  exclusiveMaximum: (value, limit) => typeof value !== 'number' || value < limit,
};

function isOfType(value: unknown, type: string): boolean {
  if (type === 'integer') return Number.isInteger(value);
  return type === (value === null ? 'null' : isList(value) ? 'array' : typeof value);
}
