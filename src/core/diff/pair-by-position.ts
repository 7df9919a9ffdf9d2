import diffSequences from 'diff-sequences';
import { equalJson } from '../../util/json/equal-json';
import { isRecord, ownField, type Json } from '../../util/json/json';
import { sharedEnds, type Entry, type Pairing } from './entry';

// Aligning is quadratic in the number of differences. Past this, pairing by position is longer but still exact.
const MAX_COMPARISONS = 2_000_000;
// The error is made once, since capturing a stack takes longer than most alignments.
const gaveUp = new RangeError('too many differences to align');

type CommonRun = [length: number, from: number, to: number];

/** Pairs the items of two arrays without ids, so that one insertion or removal is one entry. */
export function pairByPosition(before: readonly Json[], after: readonly Json[]): Pairing {
  const { head, tail } = sharedEnds(before, after, equalJson);
  const old = before.slice(head, before.length - tail);
  const current = after.slice(head, after.length - tail);

  const entries: Entry[] = [];
  const created = (at: number) => entries.push({ key: head + at, after: current[at] });
  const deleted = (at: number) => entries.push({ key: head + at, before: old[at] });
  let from = 0;
  let to = 0;
  const end: CommonRun = [0, old.length, current.length];
  for (const [length, nextFrom, nextTo] of [...commonRuns(old, current), end]) {
    while (from < nextFrom && to < nextTo) {
      const surplus = nextFrom - from - (nextTo - to);
      const likeness = sharedFields(old[from], current[to]);
      if (surplus > 0 && sharedFields(old[from + 1], current[to]) > likeness) deleted(from++);
      else if (surplus < 0 && sharedFields(old[from], current[to + 1]) > likeness) created(to++);
      else if (likeness === 0 && hasSeveralFields(old[from]) && hasSeveralFields(current[to])) {
        deleted(from++);
        created(to++);
      } else entries.push({ key: head + from, before: old[from++], after: current[to++] });
    }
    while (from < nextFrom) deleted(from++);
    while (to < nextTo) created(to++);
    from += length;
    to += length;
  }
  return { entries };
}

function commonRuns(before: readonly Json[], after: readonly Json[]): CommonRun[] {
  const runs: CommonRun[] = [];
  let comparisons = 0;
  const isCommon = (from: number, to: number) => {
    if (++comparisons > MAX_COMPARISONS) throw gaveUp;
    return equalJson(before[from], after[to]);
  };
  try {
    diffSequences(before.length, after.length, isCommon, (...run) => runs.push(run));
  } catch (error) {
    if (error !== gaveUp) throw error;
  }
  return runs;
}

function sharedFields(one: Json | undefined, other: Json | undefined): number {
  if (!isRecord(one) || !isRecord(other)) return 0;
  return Object.keys(one).filter((key) => equalJson(one[key], ownField(other, key))).length;
}

function hasSeveralFields(value: Json | undefined): boolean {
  return isRecord(value) && Object.keys(value).length > 1;
}
