import { groupBy } from '../../util/json/group-by';
import { isList, isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import type { Path } from '../../util/json/path';
import { memoize } from '../../util/memoize';
import { allHaveIds, hasId, idOf } from './ids';

/** A path in which `*` stands for any one key, id or position, or for any text within one. */
export type Pattern = readonly string[];

export interface ShapeOptions {
  keys?: readonly (readonly [Pattern, field: string])[];
  ordered?: readonly Pattern[];
  ignore?: readonly Pattern[];
}

const wildcardOf = memoize(
  (step: string) => new RegExp(`^${step.replace(/[^\w*]/g, '\\$&').replace(/\*+/g, '.*')}$`, 's'),
);
const fitsStep = (step: string, key: string) => step === key || (step.includes('*') && wildcardOf(step).test(key));

function fits(pattern: Pattern, path: Path): boolean {
  return pattern.every((step, index) => step === '*' || fitsStep(step, `${path[index]}`));
}

const covers = (pattern: Pattern, path: Path) => pattern.length <= path.length && fits(pattern, path);

function anyAt(patterns: readonly Pattern[] = [], path: Path): boolean {
  return patterns.some((pattern) => pattern.length === path.length && fits(pattern, path));
}

/** What a world knows about its state beyond the values: which arrays have ids, keep their order, or are ignored. */
export class Shape {
  /** For each object that patches have written inside, the only keys under which it can differ from its earlier self. */
  private readonly written = new Map<object, { before: object; keys: string[] }>();

  constructor(
    private readonly options: ShapeOptions = {},
    private readonly start?: Json,
  ) {}

  /** The same shape, knowing where these two states can differ, so that no diff of them need scan a table. */
  between(before: Json, after: Json, patches: readonly { path: Path }[]): Shape {
    const shape = new Shape(this.options, this.start);
    shape.noteWritten(before, after, patches, 0);
    return shape;
  }

  /** Arrays are left out, since positions shift. */
  private noteWritten(before: unknown, after: unknown, patches: readonly { path: Path }[], depth: number): void {
    if (!isRecord(before) || !isRecord(after) || patches.some(({ path }) => path.length === depth)) return;
    const byKey = groupBy(patches, ({ path }) => `${path[depth]}`);
    this.written.set(after, { before, keys: [...byKey.keys()] });
    for (const [key, deeper] of byKey) this.noteWritten(ownField(before, key), ownField(after, key), deeper, depth + 1);
  }

  keysWritten(before: JsonObject, after: JsonObject): string[] | undefined {
    const known = this.written.get(after);
    return known?.before === before ? known.keys : undefined;
  }

  /** The field that identifies the records of the array at `path`, if they have one. */
  idField(path: Path, items: readonly unknown[]): string | undefined {
    const declared = this.options.keys?.find(([pattern]) => anyAt([pattern], path));
    if (declared) return declared[1];
    if (allHaveIds(items)) return 'id';
    // An array that started out with ids stays keyed after a tool has added a record without one.
    const atStart = items.some(hasId) && this.start ? new Shape(this.options).valueAt(this.start, path) : undefined;
    return isList(atStart) && allHaveIds(atStart) ? 'id' : undefined;
  }

  isOrdered(path: Path): boolean {
    return anyAt(this.options.ordered, path);
  }

  /** Whether `ignore` names exactly this path. */
  ignores(path: Path): boolean {
    return anyAt(this.options.ignore, path);
  }

  /** Whether `ignore` names some entry of the collection at this path. */
  ignoresEntryOf(path: Path): boolean {
    const { ignore = [] } = this.options;
    return ignore.some((pattern) => pattern.length === path.length + 1 && fits(pattern.slice(0, -1), path));
  }

  /**
   * Whether a difference counts for an expectation that names `place`. Naming an ignored place has it checked, but for
   * the ignored paths further down.
   */
  countsAt(place: Path, { kind, path }: { kind: string; path: Path }): boolean {
    if (kind === 'reordered' && !this.isOrdered(path)) return false;
    return !this.options.ignore?.some((pattern) => covers(pattern, path) && !covers(pattern, place));
  }

  /** Whether expectations ignore this difference. */
  ignoresChange(difference: { kind: string; path: Path }): boolean {
    return !this.countsAt([], difference);
  }

  /** The field, record or item that `step` names in the value at `path`. */
  child(parent: Json | undefined, path: Path, step: string | number): Json | undefined {
    if (isRecord(parent)) return ownField(parent, `${step}`);
    if (!isList(parent)) return undefined;
    const field = typeof step === 'string' ? this.idField(path, parent) : undefined;
    if (field !== undefined) return parent.find((record) => idOf(record, field) === step);
    return /^\d+$/.test(`${step}`) ? parent[+step] : undefined;
  }

  valueAt(state: Json | undefined, path: Path): Json | undefined {
    return path.reduce((value, step, depth) => this.child(value, path.slice(0, depth), step), state);
  }
}
