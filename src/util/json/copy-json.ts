import { UsageError } from '../text/usage-error';
import { isMatcher } from './asymmetric-matcher';
import { isList, isRecord, setField, type Json } from './json';
import { formatPath, type Path } from './path';
import { emptyTable, WIDE } from './tables';

const { freeze, keys } = Object;
const { isFinite } = Number;
export const MAX_DEPTH = 200;

export interface CopyOptions {
  /** What to call the value in an error: "The starting state". */
  subject: string;
  frozen?: boolean;
  /**
   * `sent` converts as `JSON.stringify` does wherever that loses nothing (dates, class instances).
   * `expected` lets asymmetric matchers and fields set to `undefined` through.
   */
  dialect?: 'sent' | 'expected';
  /** Gives frozen JSON to stand for an object at this depth, which is then not looked into. */
  reuse?: (value: object, depth: number) => Json | undefined;
}

/**
 * A deep copy that is certain to be JSON data. Anything else is refused with its path and the remedy. For a part of a
 * larger value, `path` leads to it through `ancestors`.
 */
export function copyJson(
  source: unknown,
  { subject, frozen, dialect, reuse }: CopyOptions,
  path: (string | number)[] = [],
  ancestors: object[] = [],
): Json {
  function copy(value: unknown): Json {
    if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
    if (typeof value === 'number' && isFinite(value)) return value === 0 ? 0 : value;
    if (dialect === 'sent' && (value === undefined || typeof value === 'number')) return null;
    if (typeof value !== 'object') throw notJson(subject, path, value);
    const reused = reuse?.(value, path.length);
    if (reused !== undefined) return reused;
    if (dialect === 'expected' && isMatcher(value)) return value as unknown as Json;

    if (ancestors.push(value) > MAX_DEPTH + 1) throw tooDeep(subject, path, ancestors);
    const result = copyObject(value);
    ancestors.pop();
    return frozen ? freeze(result) : result;
  }

  function copyAt(key: string | number, value: unknown): Json {
    path.push(key);
    const result = copy(value);
    path.pop();
    return result;
  }

  function copyObject(value: object): Json {
    if (isList(value)) {
      const result: Json[] = [];
      for (let index = 0; index < value.length; index++) result.push(copyAt(index, value[index]));
      return result;
    }
    if (isRecord(value)) return copyRecord(value);
    if (dialect !== 'sent') throw notJson(subject, path, value);
    if ('toJSON' in value && typeof value.toJSON === 'function') return copy(value.toJSON());
    if (Object.prototype.toString.call(value) !== '[object Object]') throw notJson(subject, path, value);
    return copyRecord(value as Record<string, unknown>);
  }

  function copyRecord(record: Record<string, unknown>): Json {
    const names = keys(record);
    const result: Record<string, unknown> = names.length >= WIDE ? emptyTable() : {};
    for (const key of names) {
      const field = record[key];
      if (field !== undefined) setField(result, key, copyAt(key, field));
      else if (dialect === 'expected') setField(result, key, undefined);
    }
    return result as Json;
  }

  return copy(source);
}

/** The `reuse` option for a state that is made from the frozen `start`, whose collections are valid already. */
export function reusing(start: object): CopyOptions['reuse'] {
  const collections = new Set<unknown>(Object.values(start));
  return (value, depth) => (depth === 1 && collections.has(value) ? (value as Json) : undefined);
}

const REMEDIES: Record<string, string> = {
  Date: 'Use an ISO string or a number.',
  Map: 'Use a plain object.',
  Set: 'Use an array.',
  RegExp: 'Use a string or, in an expectation, expect.stringMatching().',
  Promise: 'Await it first.',
};

function describe(value: unknown): string {
  if (value === undefined) return 'undefined inside an array. Use null, or remove the element with splice().';
  if (typeof value === 'number') return `${value}. Use a finite number or null.`;
  if (typeof value === 'bigint') return 'a BigInt. Use a string or a number.';
  if (typeof value !== 'object') return `a ${typeof value}. Use JSON data only.`;
  const name = (value?.constructor as { name?: string } | undefined)?.name || 'class';
  return Object.hasOwn(REMEDIES, name)
    ? `a ${name}. ${REMEDIES[name]}`
    : `an instance of ${name}. Use a plain object, such as { ...instance }.`;
}

function place(subject: string, path: Path): string {
  return path.length === 0 ? subject : `${subject}, at ${formatPath(path)},`;
}

function notJson(subject: string, path: Path, value: unknown): UsageError {
  return new UsageError(`${place(subject, path)} is not JSON data: it is ${describe(value)}`);
}

/** Every cycle ends up too deep, so cycles cost nothing to look for until then. */
function tooDeep(subject: string, path: Path, ancestors: readonly unknown[]): UsageError {
  const repeat = ancestors.findIndex((value, depth) => ancestors.indexOf(value) < depth);
  if (repeat === -1) {
    return new UsageError(
      `${place(subject, path)} is nested more than ${MAX_DEPTH} levels deep. Flatten it, and refer to records by id.`,
    );
  }
  const cycle = path.slice(0, path.length - (ancestors.length - 1 - repeat));
  return new UsageError(`${place(subject, cycle)} is not JSON data: it is a cycle. Refer to the record by its id.`);
}
