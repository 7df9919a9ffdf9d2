import { distance } from 'fastest-levenshtein';
import type { Pattern, ShapeOptions } from '../diff/shape';
import { idOf } from '../diff/ids';
import { isList, isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import { suggest } from '../../util/text/suggest';
import { UsageError } from '../../util/text/usage-error';

interface PathOptions {
  keys?: Record<string, unknown>;
  ordered?: readonly unknown[];
  ignore?: readonly unknown[];
}

/** Parses `keys`, `ordered` and `ignore`, and refuses paths that the starting state shows to be mistaken. */
export function compileShape(options: PathOptions, state: JsonObject, names: readonly string[]): ShapeOptions {
  function parse(option: string, path: unknown): Pattern {
    const steps = typeof path === 'string' ? path.split('.') : path;
    if (!isList(steps) || steps.length === 0 || !steps.every((step) => ['string', 'number'].includes(typeof step))) {
      throw mistake(option, path, `Write a path as "orders.*.updatedAt", or as an array of keys.`);
    }
    const pattern = steps.map(String);
    const first = pattern[0] ?? '';
    if (first !== '*' && names.length > 0 && !names.includes(first)) {
      throw mistake(option, path, `The state has no ${print(first)}. ${suggest(first, names)}`);
    }
    return pattern;
  }

  function arraysAt(option: string, path: unknown): [Pattern, (readonly Json[])[]] {
    const pattern = parse(option, path);
    const found = valuesAt(state, pattern).filter((value) => value !== null);
    const arrays = found.filter((value) => isList(value));
    if (found.length > 0 && arrays.length === 0) throw mistake(option, path, 'That is not an array in the state.');
    const typo = found.length === 0 ? typoIn(state, pattern) : undefined;
    if (typo) throw mistake(option, path, typo);
    return [pattern, arrays];
  }

  const keys = Object.entries(options.keys ?? {}).map(([path, field]) => {
    if (typeof field !== 'string') throw mistake('keys', path, 'Its value must be the name of a field.');
    const [pattern, arrays] = arraysAt('keys', path);
    const stray = arrays.flat().find((record) => idOf(record, field) === undefined);
    if (stray !== undefined) {
      const advice = isRecord(stray) && !(field in stray) ? suggest(field, Object.keys(stray)) : '';
      throw mistake('keys', path, `The record ${print(stray)} has no string or number in ${print(field)}. ${advice}`);
    }
    return [pattern, field] as const;
  });
  return {
    keys,
    ordered: options.ordered?.map((path) => arraysAt('ordered', path)[0]),
    ignore: options.ignore?.map((path) => parse('ignore', path)),
  };
}

/** A path that finds nothing may be of an array that comes later. A path that nearly finds an array is a typo. */
function typoIn(state: Json, pattern: Pattern): string | undefined {
  const findsArray = (other: Pattern) => valuesAt(state, other).some((value) => isList(value));
  for (const [depth, step] of pattern.entries()) {
    const parents = valuesAt(state, pattern.slice(0, depth));
    const starred = pattern.toSpliced(depth, 0, '*');
    if (parents.some((parent) => isList(parent)) && findsArray(starred))
      return `Did you mean ${print(starred.join('.'))}?`;
    // Keys with digits are ids, which are near one another by design.
    if (step.length < 4 || /\d/.test(step)) continue;
    const keys = new Set(parents.flatMap((parent) => (isRecord(parent) ? Object.keys(parent) : [])));
    const near = keys.has(step)
      ? undefined
      : [...keys].find((key) => distance(key, step) <= 2 && findsArray(pattern.with(depth, key)));
    if (near !== undefined)
      return `${suggest(step, [near])} If not, add ${print(step)} to the state as an empty array.`;
  }
  return undefined;
}

function mistake(option: string, path: unknown, problem: string): UsageError {
  return new UsageError(`defineWorld: ${print(path)} in "${option}" cannot be used. ${problem}`.trimEnd());
}

function valuesAt(state: Json, pattern: Pattern): Json[] {
  return pattern.reduce<Json[]>(
    (values, step) =>
      values.flatMap((value) => {
        if (step === '*') return isList(value) ? value : isRecord(value) ? Object.values(value) : [];
        const field = isRecord(value) ? ownField(value, step) : undefined;
        return field === undefined ? [] : [field];
      }),
    [state],
  );
}
