import { accessOf, toCode } from '../../util/json/code';
import { equalJson } from '../../util/json/equal-json';
import { isList, isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import type { Path } from '../../util/json/path';
import { print } from '../../util/json/print';
import { UsageError } from '../../util/text/usage-error';
import { replaceWords, wordsOf } from '../../util/text/words';
import { identifyRow } from './identify-row';

/** A statement of a recipe for a starting state. A missing value is a deletion. */
export interface Edit {
  path: Path;
  value?: Json;
}

/** Ids of `start` that another start would not have. The recipe looks each up by its row's other fields. */
interface Drawn {
  start: JsonObject;
  ids: readonly string[];
}

export function editsBetween(before: Json | undefined, after: Json | undefined, path: Path = []): Edit[] {
  if (equalJson(before, after)) return [];
  if (isList(before) && isList(after) && before.length <= after.length)
    return after.flatMap((item, at) => editsBetween(before[at], item, [...path, at]));
  if (!isRecord(before) || !isRecord(after)) return [{ path, value: after }];
  const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
  return [...keys].flatMap((key) => editsBetween(ownField(before, key), ownField(after, key), [...path, key]));
}

/** The value of a scenario's `state`, as code at an indent of two spaces. */
export function writeRecipe(edits: readonly Edit[], isTyped: boolean, drawn: Drawn = { start: {}, ids: [] }): string {
  const at = (path: Path) => accessOf('state', path, isTyped ? 'surely' : undefined);
  const named = new Set(wordsOf(edits));
  const used = drawn.ids.filter((id) => named.has(id));
  const names: string[] = [];
  const lookups = used.map((id) => {
    const { table, field, where } = findRow(id, drawn);
    const stem = `${table.at(-1)}`.replace(/\W/g, '').replace(/^\d+/, '').replace(/s?$/, 'Id');
    names.push(names.includes(stem) ? stem + names.length : stem);
    const [rows, sure] = [at(table), isTyped ? '!' : ''];
    const tests = Object.entries(where).map(
      ([name, value]) => `${accessOf(`${rows}[key]${sure}`, [name])} === ${toCode(value)}`,
    );
    const key = `Object.keys(${rows}).find((key) => ${tests.join(' && ')})${sure}`;
    return `const ${names.at(-1)} = ${field === undefined ? key : accessOf(`${rows}[${key}]${sure}`, [field])};`;
  });

  // The mark makes each id a part of a string literal, even as a key.
  const marked = replaceWords(JSON.stringify(edits), (word) => (used.includes(word) ? `§${word}§` : word));
  const statements = (JSON.parse(marked) as Edit[]).map(({ path, value }) =>
    (value === undefined ? `delete ${at(path)};` : `${at(path)} = ${toCode(value, '    ')};`).replace(
      /("(?:[^"\\]|\\.)*")(:?)/g,
      (whole, literal: string, colon: string) => {
        const joined = used.reduce((code, id, index) => code.replaceAll(`§${id}§`, `" + ${names[index]} + "`), literal);
        const code = joined.replace(/^"" \+ | \+ ""$/g, '');
        return joined === literal ? whole : colon ? `[${code}]:` : code;
      },
    ),
  );
  return ['(state) => {', ...[...lookups, ...statements].map((line) => `    ${line}`), '  }'].join('\n');
}

/** The row whose key is this id, or else one that has it in a field. */
function findRow(id: string, { start, ids }: Drawn) {
  const isDrawn = (value: Json) => wordsOf(value).some((word) => ids.includes(word));
  const holders = Object.entries(start).flatMap(([store, tables]) =>
    Object.entries(isRecord(tables) ? tables : {}).flatMap(([name, rows]) =>
      Object.entries(isRecord(rows) ? rows : {}).flatMap(([key, row], _, all) => {
        const field =
          key === id ? undefined : Object.entries(isRecord(row) ? row : {}).find(([, value]) => value === id)?.[0];
        if (key !== id && field === undefined) return [];
        const where = identifyRow(
          row,
          all.flatMap(([, other]) => (other === row ? [] : [other])),
          isDrawn,
        );
        return where ? { table: [store, name], field, where } : [];
      }),
    ),
  );
  const found = holders.find(({ field }) => field === undefined) ?? holders[0];
  if (found) return found;
  throw new UsageError(
    `Its starting state needs ${print(id)}, an id that is drawn anew each time, and no row has that. Give it a fixed value.`,
  );
}
