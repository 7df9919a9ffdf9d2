import { accessOf, toCode } from '../../util/json/code';
import { equalJson } from '../../util/json/equal-json';
import { isList, isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import type { Path } from '../../util/json/path';
import { print } from '../../util/json/print';
import { UsageError } from '../../util/text/usage-error';
import { replaceWords, wordsOf } from '../../util/text/words';
import { findRow } from './identify-row';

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
export function writeRecipe(
  edits: readonly Edit[],
  isTyped: boolean,
  drawn?: Drawn,
  revive = (value: Json): unknown => value,
): string {
  const statement = ({ path, value }: Edit) => {
    const place = accessOf('state', path, isTyped ? 'surely' : undefined);
    return value === undefined ? `delete ${place};` : `${place} = ${toCode(revive(value), '    ')};`;
  };
  return `(state) => ${withLookups(edits, isTyped, drawn, (marked) => marked.map(statement))}`;
}

/** The value of `turns`, for words that name a drawn id. */
export const writeTurns = (turns: readonly string[], isTyped: boolean, drawn: Drawn) =>
  `({ world: { state } }) => ${withLookups(turns, isTyped, drawn, (marked) => [`return ${toCode(marked, '    ')};`])}`;

/** A function's body, which first finds each drawn id of `data` in `state`. */
function withLookups<Data>(
  data: Data,
  isTyped: boolean,
  { start, ids }: Drawn = { start: {}, ids: [] },
  statementsOf: (data: Data) => string[],
): string {
  const named = new Set(wordsOf(data));
  const used = ids.filter((id) => named.has(id));
  const names: string[] = [];
  const lookups = used.map((id) => {
    const row = findRow(id, start, (value) => wordsOf(value).some((word) => ids.includes(word)));
    if (!row)
      throw new UsageError(
        `It needs ${print(id)}, an id that is drawn anew each time, and no row has that. Give it a fixed value.`,
      );
    const { table, field, where } = row;
    const stem = `${table.at(-1)}`.replace(/\W/g, '').replace(/^\d+/, '').replace(/s?$/, 'Id');
    names.push(names.includes(stem) ? stem + names.length : stem);
    const [rows, sure] = [accessOf('state', table, isTyped ? 'surely' : undefined), isTyped ? '!' : ''];
    const tests = Object.entries(where).map(
      ([name, value]) => `${accessOf(`${rows}[key]${sure}`, [name])} === ${toCode(value)}`,
    );
    const key = `Object.keys(${rows}).find((key) => ${tests.join(' && ')})${sure}`;
    return `const ${names.at(-1)} = ${field === undefined ? key : accessOf(`${rows}[${key}]${sure}`, [field])};`;
  });

  // The mark makes each id a part of a string literal, even as a key.
  const marked = replaceWords(JSON.stringify(data), (word) => (used.includes(word) ? `§${word}§` : word));
  const statements = statementsOf(JSON.parse(marked) as Data).map((statement) =>
    statement.replace(/("(?:[^"\\]|\\.)*")(:?)/g, (whole, literal: string, colon: string) => {
      const joined = used.reduce((code, id, index) => code.replaceAll(`§${id}§`, `" + ${names[index]} + "`), literal);
      const code = joined.replace(/^"" \+ | \+ ""$/g, '');
      return joined === literal ? whole : colon ? `[${code}]:` : code;
    }),
  );
  return ['{', ...[...lookups, ...statements].map((line) => `    ${line}`), '  }'].join('\n');
}
