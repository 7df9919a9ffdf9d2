import type { Json } from '../../util/json/json';

/** A field, record or item that may differ between two versions of one collection. An absent side is `undefined`. */
export interface Entry {
  key: string | number;
  before?: Json;
  after?: Json;
}

export interface Pairing {
  entries: Entry[];
  /** The ids, in both orders, if records that are in both versions changed places. */
  reordered?: { before: Json; after: Json };
}

/** How many items two arrays share at their start, and then at their end. */
export function sharedEnds(
  before: readonly Json[],
  after: readonly Json[],
  same: (one: Json | undefined, other: Json | undefined) => boolean,
): { head: number; tail: number } {
  const shortest = Math.min(before.length, after.length);
  let head = 0;
  while (head < shortest && same(before[head], after[head])) head++;
  let tail = 0;
  while (head + tail < shortest && same(before[before.length - 1 - tail], after[after.length - 1 - tail])) tail++;
  return { head, tail };
}
