// A form or a query in a service's `sent` keeps its names flat, as in `items[0][price]`, so that none of it is lost.
// Its lists must still be compared as JSON's are.
import { MAX_DEPTH } from '../../util/json/copy-json';
import type { JsonObject } from '../../util/json/json';
import type { Path } from '../../util/json/path';

type Pattern = Record<string, unknown>;

/** A position in a name: `[0]` or `[]`, or `.1` as AWS writes it. */
const POSITION = /\[\d*\]|\.\d+(?=\.|$)/g;

export const isFormPath = (path: Path) =>
  path.length === 4 && path[1] === 'sent' && (path[3] === 'body' || path[3] === 'query');

/** Each list that a name leads through, with the item that it leads to. */
const itemsIn = (name: string) =>
  [...name.matchAll(POSITION)].map(({ 0: position, index }) => ({
    list: name.slice(0, index),
    item: name.slice(0, index + position.length),
  }));

export const namesItem = (name: string) => itemsIn(name).length > 0;

/**
 * The two sides of a partial match. A pattern that names one item of a list rules out the items that it does not name,
 * and a pattern may be nested where the form is flat.
 */
export function alignForm(pattern: Pattern, form: JsonObject): [Pattern, JsonObject] {
  const names = Object.keys(form);
  const named = Object.keys(pattern).flatMap((name) => (pattern[name] === undefined ? [] : itemsIn(name)));
  const [lists, items] = [new Set(named.map(({ list }) => list)), new Set(named.map(({ item }) => item))];
  const further = names.filter((name) => itemsIn(name).some(({ list, item }) => lists.has(list) && !items.has(item)));

  const rootOf = (name: string) => name.replace(/\[.*/s, '');
  const roots = new Set(
    names.flatMap((name) => (name.includes('[') && Object.hasOwn(pattern, rootOf(name)) ? rootOf(name) : [])),
  );
  const inner = Object.entries(form).filter(([name]) => roots.has(rootOf(name)));
  return [
    { ...pattern, ...Object.fromEntries(further.map((name) => [name, undefined])) },
    inner.length > 0 ? { ...form, ...nest(Object.fromEntries(inner)) } : form,
  ];
}

/** Nothing is dropped or moved: a gap in a list stays one, a far position makes a record, and past `depth` a name stays flat. */
function nest(fields: JsonObject): JsonObject {
  const { parse } = require('qs') as typeof import('qs');
  const arrayLimit = Object.values(fields).flat().length;
  const options = { depth: MAX_DEPTH, arrayLimit, allowSparse: true, plainObjects: true, allowPrototypes: true };
  return parse(fields as Record<string, string>, options) as JsonObject;
}
