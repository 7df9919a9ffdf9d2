import { isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import { readTime } from '../../util/text/times';
import { wordsOf } from '../../util/text/words';

const rank = (value: Json) => ['string', 'number', 'boolean', 'object'].indexOf(typeof value);

/**
 * The fewest fields, by a greedy choice, that tell a row from the others of its table in any seed, for a row whose key
 * is drawn anew. `undefined` if no field is steady.
 */
export function identifyRow(
  row: Json | undefined,
  others: readonly Json[],
  isGenerated: (value: Json, field: string) => boolean,
): JsonObject | undefined {
  // A seed's times are mostly those at which it was made.
  const isSteady = ([field, value]: [string, Json]) =>
    (value === null || typeof value !== 'object') && !isGenerated(value, field) && !wordsOf(value).some(readTime);
  const steady = Object.entries(isRecord(row) ? row : {})
    .filter(isSteady)
    .sort(([, one], [, other]) => rank(one) - rank(other));
  const chosen: [string, Json][] = [];
  for (let alike = others; chosen.length === 0 || alike.length > 0;) {
    const [best] = steady
      .map((entry) => ({
        entry,
        left: alike.filter((other) => isRecord(other) && ownField(other, entry[0]) === entry[1]),
      }))
      .sort((one, other) => one.left.length - other.left.length);
    if (!best || (chosen.length > 0 && best.left.length === alike.length)) break;
    chosen.push(best.entry);
    alike = best.left;
  }
  return chosen.length > 0 ? Object.fromEntries(chosen) : undefined;
}

/** In the tables of a state's stores, the row whose key is this id, or else one that has it in a `field`. */
export function findRow(id: string, state: JsonObject, isDrawn: (value: Json) => boolean) {
  const entriesOf = (value: Json) => Object.entries(isRecord(value) ? value : {});
  const tables = entriesOf(state).flatMap(([store, own]) =>
    entriesOf(own).map(([name, rows]) => ({ table: [store, name], rows })),
  );
  const keyed = tables.filter(({ rows }) => isRecord(rows) && Object.hasOwn(rows, id));
  for (const { table, rows } of keyed.length > 0 ? keyed : tables) {
    const all = entriesOf(rows);
    const [key, row] =
      all.find(([each, fields]) => (keyed.length > 0 ? each === id : Object.values(fields ?? {}).includes(id))) ?? [];
    const where =
      row &&
      identifyRow(
        row,
        all.flatMap(([other, fields]) => (other === key ? [] : [fields])),
        isDrawn,
      );
    const field = key === id ? undefined : entriesOf(row ?? null).find(([, value]) => value === id)?.[0];
    if (where) return { table, field, where, hasOthers: all.length > 1 };
  }
  return undefined;
}
