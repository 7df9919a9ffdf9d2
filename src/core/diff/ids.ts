import { isRecord, ownField } from '../../util/json/json';

/** A record's id as it stands in a path. */
export function idOf(record: unknown, field: string): string | undefined {
  const id = isRecord(record) ? ownField(record, field) : undefined;
  return typeof id === 'string' ? id : typeof id === 'number' ? `${id}` : undefined;
}

const keyed = new WeakSet<readonly unknown[]>();

/** Whether there are records, and each has an `id`. A frozen array is remembered, since all runs start from the same ones. */
export function allHaveIds(records: readonly unknown[]): boolean {
  const isKeyed = keyed.has(records) || (records.length > 0 && records.every(hasId));
  if (isKeyed && Object.isFrozen(records)) keyed.add(records);
  return isKeyed;
}

export const hasId = (record: unknown) => idOf(record, 'id') !== undefined;
