import { isList, isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import type { Path } from '../../util/json/path';
import { idOf, idsOf } from './ids';
import { writtenKeys, type WrittenKeys } from './written-keys';

/** A path in which `*` stands for any one key, id or position. */
export type Pattern = readonly string[];

export interface ShapeOptions {
  keys?: readonly (readonly [Pattern, field: string])[];
  ordered?: readonly Pattern[];
  ignore?: readonly Pattern[];
}

function fits(pattern: Pattern, path: Path): boolean {
  return pattern.every((step, index) => step === '*' || step === `${path[index]}`);
}

const covers = (pattern: Pattern, path: Path) => pattern.length <= path.length && fits(pattern, path);

function anyAt(patterns: readonly Pattern[] = [], path: Path): boolean {
  return patterns.some((pattern) => pattern.length === path.length && fits(pattern, path));
}

const hasId = (record: unknown) => idOf(record, 'id') !== undefined;

/** What a world knows about its state beyond the values: which arrays have ids, keep their order, or are ignored. */
export class Shape {
  constructor(
    private readonly options: ShapeOptions = {},
    private readonly start?: Json,
    private readonly written?: WrittenKeys,
  ) {}

  /** The same shape, knowing where these two states can differ, so that no diff of them need scan a table. */
  between(before: Json, after: Json, patches: readonly { path: Path }[]): Shape {
    const paths = patches.map(({ path }) => path);
    return new Shape(this.options, this.start, writtenKeys(before, after, paths));
  }

  keysWritten(before: JsonObject, after: JsonObject): string[] | undefined {
    const known = this.written?.get(after);
    return known?.before === before ? known.keys : undefined;
  }

  /** The field that identifies the records of the array at `path`, if they have one. */
  idField(path: Path, items: readonly unknown[]): string | undefined {
    const declared = this.options.keys?.find(([pattern]) => anyAt([pattern], path));
    if (declared) return declared[1];
    if (items.length > 0 && !idsOf(items, 'id').list.includes(undefined)) return 'id';
    // An array that started out with ids stays keyed after a tool has added a record without one.
    const atStart = items.some(hasId) && this.start ? new Shape(this.options).valueAt(this.start, path) : undefined;
    return isList(atStart) && atStart.length > 0 && atStart.every(hasId) ? 'id' : undefined;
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
    return (
      this.options.ignore?.some((pattern) => pattern.length === path.length + 1 && fits(pattern.slice(0, -1), path)) ??
      false
    );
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
