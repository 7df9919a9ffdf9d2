import { isRecord, ownField } from '../../util/json/json';

/** A record's id as it stands in a path. */
export function idOf(record: unknown, field: string): string | undefined {
  const id = isRecord(record) ? ownField(record, field) : undefined;
  return typeof id === 'string' ? id : typeof id === 'number' ? `${id}` : undefined;
}

/** The ids of an array's records, and where each stands. */
class Ids {
  readonly list: readonly (string | undefined)[];
  private index: { first: Map<string | undefined, number>; next: Map<number, number> } | undefined;

  constructor(
    records: readonly unknown[],
    readonly field: string,
  ) {
    this.list = records.map((record) => idOf(record, field));
  }

  firstWith(id: string | undefined): number | undefined {
    return (this.index ??= this.indexed()).first.get(id);
  }

  /** The next position that has the same id. */
  nextAlike(position: number): number | undefined {
    return this.index?.next.get(position);
  }

  private indexed() {
    const [first, next] = [new Map<string | undefined, number>(), new Map<number, number>()];
    for (let position = this.list.length - 1; position >= 0; position--) {
      const later = first.get(this.list[position]);
      if (later !== undefined) next.set(position, later);
      first.set(this.list[position], position);
    }
    return { first, next };
  }
}

const known = new WeakMap<readonly unknown[], Ids>();

/** The ids of a frozen array are cached, since all runs start from the same ones. */
export function idsOf(records: readonly unknown[], field: string): Ids {
  const kept = known.get(records);
  const ids = kept?.field === field ? kept : new Ids(records, field);
  if (Object.isFrozen(records)) known.set(records, ids);
  return ids;
}
