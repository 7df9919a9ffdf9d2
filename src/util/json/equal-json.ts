import { isList, isRecord, ownField, type Json } from './json';

const { keys } = Object;

/** Deep equality in which the order of an object's keys does not count. */
export function equalJson(one: Json | undefined, other: Json | undefined): boolean {
  if (one === other) return true;
  if (typeof one !== 'object' || typeof other !== 'object') return false;
  // Plain loops, since each model request is compared with the one before, and holds the whole conversation.
  if (isList(one)) {
    if (!isList(other) || one.length !== other.length) return false;
    for (let index = 0; index < one.length; index++) if (!equalJson(one[index], other[index])) return false;
    return true;
  }
  if (!isRecord(one) || !isRecord(other)) return false;
  const fields = keys(one);
  if (fields.length !== keys(other).length) return false;
  for (const key of fields) if (!equalJson(one[key], ownField(other, key))) return false;
  return true;
}
