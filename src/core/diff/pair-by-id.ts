import { equalJson } from '../../util/json/equal-json';
import { groupBy } from '../../util/json/group-by';
import type { Json } from '../../util/json/json';
import { sharedEnds, type Entry, type Pairing } from './entry';
import { idOf } from './ids';

/** Pairs the records of two arrays by id. Among records with one id, equal ones pair first and the rest in order. */
export function pairById(before: readonly Json[], after: readonly Json[], field: string): Pairing {
  const { head, tail } = sharedEnds(before, after, (one, other) => one === other);
  const old = before.slice(head, before.length - tail);
  const current = after.slice(head, after.length - tail);
  const unpaired = groupBy(old.keys(), (from) => idOf(old[from], field));

  /** Takes the position of the first old record that has this one's id, and fits. */
  function pair(record: Json, fits: (from: number) => boolean): number | undefined {
    const positions = unpaired.get(idOf(record, field)) ?? [];
    const at = positions.findIndex(fits);
    return at === -1 ? undefined : positions.splice(at, 1)[0];
  }

  const origins = current.map((record) => pair(record, (from) => equalJson(old[from], record)));
  const entries: Entry[] = [];
  current.forEach((record, to) => {
    if (origins[to] !== undefined) return;
    const id = idOf(record, field);
    const from = (origins[to] = pair(record, () => id !== undefined));
    entries.push({ key: id ?? head + to, before: from === undefined ? undefined : old[from], after: record });
  });
  for (const from of [...unpaired.values()].flat().sort((one, other) => one - other))
    entries.push({ key: idOf(old[from], field) ?? head + from, before: old[from] });

  const kept = origins.filter((from) => from !== undefined);
  const hasMoved = kept.some((from, at) => from < (kept[at - 1] ?? 0));
  const idsIn = (records: readonly Json[]) => records.map((record) => idOf(record, field) ?? null);
  return hasMoved ? { entries, reordered: { before: idsIn(before), after: idsIn(after) } } : { entries };
}
