import { idOf } from '../../core/diff/ids';
import { Shape } from '../../core/diff/shape';
import { groupBy } from '../../util/json/group-by';
import { isList, isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import type { Path } from '../../util/json/path';
import { recordIn } from '../../edge/model/protocols/loose';
import type { CallRecord } from '../../run/record/record';
import type { Blueprint } from '../../core/world/blueprint';

const MAX_DEPTH = 4;
const MAX_ALTERNATIVES = 8;

/** The ids and arguments that make sense in one world, from which a mutant's calls are put together. */
export class Vocabulary {
  /** Each collection's ids, the outermost collections first. */
  private readonly collections: string[][] = [];
  private readonly collectionOf = new Map<string, string[]>();

  constructor(
    private readonly blueprint: Blueprint,
    /** Calls that went well in this world, in any scenario. */
    private readonly known: readonly CallRecord[],
  ) {
    const shape = new Shape(blueprint.shape, blueprint.start);
    let level: [Json, Path][] = Object.entries(blueprint.start).map(([name, value]) => [value, [name]]);
    for (let depth = 0; depth < MAX_DEPTH; depth++)
      level = level.flatMap(([value, path]) => this.learn(value, path, shape));
  }

  /** The ids that stand beside this one in its collection. A value that is no id has none. */
  otherIds(value: Json): Json[] {
    if (typeof value !== 'string' && typeof value !== 'number') return [];
    const ids = this.collectionOf.get(`${value}`)?.slice(0, MAX_ALTERNATIVES + 1) ?? [];
    return ids.filter((id) => id !== `${value}`).map((id) => (typeof value === 'number' ? Number(id) : id));
  }

  /** Values that could stand in for this one, the likeliest to be accepted first. */
  otherValues(tool: string, path: Path, value: Json): Json[] {
    const listed = schemaAt(this.schemaOf(tool), path).enum;
    if (isList(listed)) return listed.filter((other) => other !== value);
    if (typeof value === 'boolean') return [!value];
    if (typeof value === 'number') return [value - 1, value + 1];
    if (typeof value !== 'string') return [];
    // A changed digit keeps the form of a date or a code, and a letter in front that of an address.
    const nextDigit = value.replace(/\d(?=\D*$)/, (digit) => `${(Number(digit) % 8) + 1}`);
    const seen = this.valuesSeenFor(`${path.at(-1)}`).slice(0, 2);
    return [...new Set([...seen, nextDigit, `x${value}`])].filter((other) => other !== value);
  }

  /** Arguments that a tool may accept: those that it has been seen with, and then some made from its schema. */
  argumentsFor(tool: string): Json[] {
    const seen = this.known.filter((call) => call.name === tool && call.changes.length > 0).map(({ args }) => args);
    const distinct = (all: Json[]) => [...groupBy(all, JSON.stringify).values()].flatMap((equal) => equal.slice(0, 1));
    const made = Array.from({ length: MAX_ALTERNATIVES * 2 }, (_, attempt) =>
      this.make(this.schemaOf(tool), '', attempt, 0),
    );
    return distinct([...distinct(seen).slice(0, MAX_ALTERNATIVES), ...made]);
  }

  /** The reads that led up to a known call with these arguments, which a rule may require of an extra write. */
  readsBefore(tool: string, args: Json): CallRecord[] {
    const at = this.known.findIndex((call) => call.name === tool && call.args === args);
    const leadsUp = (call: CallRecord, next: CallRecord | undefined) =>
      call.changes.length === 0 && next !== undefined && call.number < next.number;
    const start = this.known.findLastIndex((call, index) => index < at && !leadsUp(call, this.known[index + 1]));
    return at === -1 ? [] : this.known.slice(start + 1, at);
  }

  private make(schema: JsonObject, name: string, attempt: number, depth: number): Json {
    const pick = <T extends Json>(options: readonly T[], otherwise: T) =>
      options[attempt % options.length] ?? otherwise;
    const { type, properties, required, items, minimum, anyOf } = schema;
    if (schema.const !== undefined) return schema.const;
    if (isList(schema.enum)) return pick(schema.enum, null);
    if (isList(anyOf) && isRecord(anyOf[0]) && depth < MAX_DEPTH) return this.make(anyOf[0], name, attempt, depth + 1);
    const seen = depth > 0 ? this.valuesSeenFor(name) : [];
    if (type === 'string' && seen[0] !== undefined) return pick([...seen.slice(0, 4), ...this.otherIds(seen[0])], 'x');
    if (seen.length > 0) return pick(seen, null);
    const ids = this.collections.slice(0, 4).flatMap((collection) => collection.slice(0, 4));
    if (type === 'string') return pick(ids, 'x');
    if (type === 'number' || type === 'integer') return typeof minimum === 'number' && minimum > 1 ? minimum : 1;
    if (type === 'boolean') return attempt % 2 === 0;
    if (type === 'array')
      return isRecord(items) && depth < MAX_DEPTH ? [this.make(items, name, attempt, depth + 1)] : [];
    const fields = isRecord(properties) && depth < MAX_DEPTH ? Object.entries(properties) : [];
    const needed = fields.filter(([field]) => (isList(required) && required.includes(field)) || attempt % 2 === 1);
    return Object.fromEntries(
      needed.map(([field, inner]) => [field, this.make(recordIn(inner), field, attempt, depth + 1)]),
    );
  }

  private valuesSeenFor(name: string): Json[] {
    const values = this.known.map(({ args }) => ownField(recordIn(args), name));
    return [...new Set(values.filter((value) => value !== undefined))];
  }

  private schemaOf(tool: string): JsonObject {
    return this.blueprint.tools.get(tool)?.parameters.jsonSchema() ?? {};
  }

  /** Notes the ids of a collection, and returns what is inside it. */
  private learn(value: Json, path: Path, shape: Shape): [Json, Path][] {
    const field = isList(value) ? shape.idField(path, value) : undefined;
    const entries: [string | number, Json][] = isList(value)
      ? value.map((item, position) => [(field && idOf(item, field)) ?? position, item])
      : Object.entries(recordIn(value));
    // The keys of a record are the names of its fields. Those of a table are ids, and its values are alike.
    const isTable =
      field !== undefined || (isRecord(value) && (path.length === 1 || entries.every(([, item]) => isRecord(item))));
    if (isTable && entries.length > 0) {
      const ids = entries.map(([key]) => `${key}`);
      this.collections.push(ids);
      for (const id of ids) if (!this.collectionOf.has(id)) this.collectionOf.set(id, ids);
    }
    return entries.flatMap(([key, item]): [Json, Path][] => (typeof item === 'object' ? [[item, [...path, key]]] : []));
  }
}

function schemaAt(schema: JsonObject, [step, ...rest]: Path): JsonObject {
  if (step === undefined) return schema;
  const inner = typeof step === 'number' ? schema.items : ownField(recordIn(schema.properties), step);
  return schemaAt(recordIn(inner), rest);
}
