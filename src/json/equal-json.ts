import { isList, isRecord, ownField, type Json } from './json';

const { keys } = Object;

/** Deep equality in which the order of an object's keys does not count. */
export function equalJson(one: Json | undefined, other: Json | undefined): boolean {
  if (one === other) return true;
  if (isList(one)) {
    return isList(other) && one.length === other.length && one.every((item, index) => equalJson(item, other[index]));
  }
  if (!isRecord(one) || !isRecord(other)) return false;
  const fields = keys(one);
  return fields.length === keys(other).length && fields.every((key) => equalJson(one[key], ownField(other, key)));
}
