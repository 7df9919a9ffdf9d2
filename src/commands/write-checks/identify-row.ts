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
