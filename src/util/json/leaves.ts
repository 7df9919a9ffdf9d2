import { isList, isRecord, ownField, type Json } from './json';
import { parseStructured } from './parse-json';
import type { Path } from './path';

/** Each plain value inside this one, with its path by keys and positions. */
export function leavesOf(value: Json, path: Path = []): [Path, Json][] {
  if (isList(value)) return value.flatMap((item, position) => leavesOf(item, [...path, position]));
  return isRecord(value)
    ? Object.entries(value).flatMap(([key, field]) => leavesOf(field, [...path, key]))
    : [[path, value]];
}

/** A copy with another value at one path. All that is off that path is shared. */
export function withLeaf(value: Json, [step, ...rest]: Path, leaf: Json): Json {
  if (step === undefined) return leaf;
  if (isList(value)) return value.map((item, position) => (position === step ? withLeaf(item, rest, leaf) : item));
  return Object.fromEntries(
    Object.entries(value ?? {}).map(([key, field]: [string, Json]) => [
      key,
      key === step ? withLeaf(field, rest, leaf) : field,
    ]),
  );
}

export const valueAt = (value: Json | undefined, path: Path) =>
  path.reduce<Json | undefined>(
    (inner, step) => (isList(inner) ? inner[Number(step)] : isRecord(inner) ? ownField(inner, `${step}`) : undefined),
    value,
  );

/** As `leavesOf`, but a text that is itself JSON, such as a request's body, gives its own values. */
export const innerLeavesOf = (value: Json): [Path, Json][] =>
  leavesOf(value).flatMap(([path, leaf]) => {
    const inner = parseStructured(leaf);
    return inner === undefined ? [[path, leaf]] : innerLeavesOf(inner);
  });
