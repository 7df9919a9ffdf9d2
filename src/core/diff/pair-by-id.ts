import { equalJson } from '../../util/json/equal-json';
import type { Json } from '../../util/json/json';
import { sharedEnds, type Entry, type Pairing } from './entry';
import { idOf, idsOf } from './ids';

/** Pairs the records of two arrays by id. Among records with one id, equal ones pair first and the rest in order. */
export function pairById(before: readonly Json[], after: readonly Json[], field: string): Pairing {
  const old = idsOf(before, field);
  const { head, tail } = sharedEnds(before, after, (one, other) => one === other);
  const end = before.length - tail;
  const isPaired = new Uint8Array(before.length).fill(1).fill(0, head, end);
  const middle = after.slice(head, after.length - tail);
  const ids = middle.map((record) => idOf(record, field));

  function pair(offset: number, fits: (record: Json | undefined) => boolean): number | undefined {
    let from = old.firstWith(ids[offset]);
    while (from !== undefined && (isPaired[from] || !fits(before[from]))) from = old.nextAlike(from);
    if (from !== undefined) isPaired[from] = 1;
    return from;
  }

  const equalOrigins = middle.map((record, offset) => pair(offset, (other) => equalJson(other, record)));
  const entries: Entry[] = [];
  let lastOrigin = -1;
  let moved = false;
  middle.forEach((record, offset) => {
    let from = equalOrigins[offset];
    if (from === undefined) {
      const id = ids[offset];
      from = id === undefined ? undefined : pair(offset, () => true);
      entries.push({ key: id ?? head + offset, before: from === undefined ? undefined : before[from], after: record });
    }
    if (from === undefined) return;
    moved ||= from < lastOrigin;
    lastOrigin = from;
  });
  for (let from = head; from < end; from++)
    if (!isPaired[from]) entries.push({ key: old.list[from] ?? from, before: before[from] });

  const orNull = (list: readonly (string | undefined)[]) => list.map((id) => id ?? null);
  return moved
    ? {
        entries,
        reordered: {
          before: orNull(old.list),
          after: orNull(old.list.slice(0, head).concat(ids, old.list.slice(end))),
        },
      }
    : { entries };
}
