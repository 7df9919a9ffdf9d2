import { equalJson } from '../json/equal-json';
import type { Json } from '../json/json';
import { sharedEnds, type Entry, type Pairing } from './entry';
import { idOf } from './shape';

/** Pairs the records of two arrays by id. Among records with one id, equal ones pair first and the rest in order. */
export function pairById(before: readonly Json[], after: readonly Json[], field: string): Pairing {
  const { head, tail } = sharedEnds(before, after, (one, other) => one === other);
  const unpaired = new Map<string | undefined, number[]>();
  for (let from = head; from < before.length - tail; from++) {
    const id = idOf(before[from], field);
    const positions = unpaired.get(id);
    if (positions) positions.push(from);
    else unpaired.set(id, [from]);
  }

  const middle = after.slice(head, after.length - tail);
  const equalOrigins = middle.map((record) => {
    const positions = unpaired.get(idOf(record, field)) ?? [];
    const found = positions.findIndex((from) => equalJson(before[from], record));
    return found === -1 ? undefined : positions.splice(found, 1)[0];
  });

  const entries: Entry[] = [];
  let lastOrigin = -1;
  let moved = false;
  for (const [offset, record] of middle.entries()) {
    let from = equalOrigins[offset];
    if (from === undefined) {
      const id = idOf(record, field);
      from = id === undefined ? undefined : unpaired.get(id)?.shift();
      entries.push({ key: id ?? head + offset, before: from === undefined ? undefined : before[from], after: record });
    }
    if (from === undefined) continue;
    moved ||= from < lastOrigin;
    lastOrigin = from;
  }
  for (const [id, positions] of unpaired) {
    for (const from of positions) entries.push({ key: id ?? from, before: before[from] });
  }

  const ids = (records: readonly Json[]) => records.map((record) => idOf(record, field) ?? null);
  return moved ? { entries, reordered: { before: ids(before), after: ids(after) } } : { entries };
}
