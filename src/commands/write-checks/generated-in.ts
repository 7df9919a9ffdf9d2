import type { RunRecord } from '../../run/record/record';
import { isRecord, type Json } from '../../util/json/json';
import { leavesOf } from '../../util/json/leaves';
import { REDACTED } from '../../util/text/secrets';
import { wordsIn, wordsOf } from '../../util/text/words';

const ID_FIELD = /(^|_)id$|[a-z]I[dD]$/;

/** Tells the values that a written check must not name: those that the run generated, and new ids that the agent had not sent. */
export function generatedIn({ calls, changes, generated }: Pick<RunRecord, 'calls' | 'changes' | 'generated'>) {
  const made = new Set(generated);
  for (const { kind, path, after, calls: writers } of changes) {
    const id = path.at(-1);
    if (kind !== 'created' || typeof id !== 'string' || !isRecord(after)) continue;
    const sent = calls
      .filter(({ number }) => number <= (writers[0] ?? Infinity))
      .flatMap(({ args }) => leavesOf(args ?? null));
    // A small number may be any argument, so it counts only as the record's own id.
    const isOwn = (field: unknown) =>
      !/^\d+$/.test(id) || field === 'id' || (after.id === undefined && ID_FIELD.test(`${field as string}`));
    const wasSent = sent.some(([place, leaf]) =>
      `${leaf as string}` === id ? isOwn(place.at(-1)) : wordsOf(leaf).some((word) => id.includes(word)),
    );
    const looksLikeId =
      /\d/.test(id) || Object.entries(after).some(([field, value]) => ID_FIELD.test(field) && value === id);
    if (looksLikeId && !wasSent) made.add(id);
  }
  return (value: Json, field: string): boolean => {
    if (typeof value !== 'string' && typeof value !== 'number') return false;
    const text = `${value}`;
    if (text.includes(REDACTED)) return true;
    // In any other field, a serial number may as well be that of an older record.
    if (/^\d{1,9}$/.test(text)) return made.has(text) && field === 'id';
    return made.has(text) || wordsIn(text).some((each) => made.has(each));
  };
}
