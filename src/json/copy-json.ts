import { isMatcher } from './asymmetric-matcher';
import { isList, isRecord, ownField, setField, type Json, type JsonObject } from './json';
import { MAX_DEPTH, notJson, tooDeep } from './not-json';
import { keysOfFrozen, noteRevision, WIDE } from './revisions';

const { create, freeze, hasOwn, isFrozen, keys, prototype: objectPrototype, setPrototypeOf } = Object;
const { isFinite } = Number;

interface CopyOptions {
  /** What to call the value in an error: "The starting state". */
  subject: string;
  frozen?: boolean;
  /** An earlier copy. Parts that are identical to its parts are shared and not looked at again. */
  previous?: Json;
  /**
   * `sent` converts as `JSON.stringify` does wherever that loses nothing (dates, class instances).
   * `expected` lets asymmetric matchers and fields set to `undefined` through.
   */
  dialect?: 'sent' | 'expected';
}

/** A deep copy that is certain to be JSON data. Anything else is refused with its path and the remedy. */
export function copyJson(source: unknown, { subject, frozen, previous, dialect }: CopyOptions): Json {
  const path: (string | number)[] = [];
  const ancestors: object[] = [];

  function copy(value: unknown, known: Json | undefined): Json {
    if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
    if (typeof value === 'number' && isFinite(value)) return value === 0 ? 0 : value;
    if (dialect === 'sent' && (value === undefined || typeof value === 'number')) return null;
    if (typeof value !== 'object') throw notJson(subject, path, value);
    if (dialect === 'expected' && isMatcher(value)) return value as unknown as Json;

    if (ancestors.push(value) > MAX_DEPTH + 1) throw tooDeep(subject, path, ancestors);
    const result = copyObject(value, known);
    ancestors.pop();
    return frozen ? freeze(result) : result;
  }

  function copyObject(value: object, known: Json | undefined): Json {
    if (isList(value)) return copyList(value, isList(known) ? known : undefined);
    if (isRecord(value)) return copyRecord(value, isRecord(known) ? known : undefined);
    if (dialect !== 'sent') throw notJson(subject, path, value);
    if ('toJSON' in value && typeof value.toJSON === 'function') return copy(value.toJSON(), undefined);
    if (Object.prototype.toString.call(value) !== '[object Object]') throw notJson(subject, path, value);
    return copyRecord(value as Record<string, unknown>, undefined);
  }

  function copyList(list: readonly unknown[], known: readonly Json[] | undefined): Json[] {
    const result: Json[] = [];
    const shift = known ? known.length - list.length : 0;
    let knownItems: Set<unknown> | undefined;
    let misses = 0;
    for (let index = 0; index < list.length; index++) {
      const item = list[index];
      if (known && item !== undefined) {
        // One insertion or removal leaves every other item at its old distance from one end. Sorting does not.
        const moved = () => ++misses > 8 && (knownItems ??= new Set(known)).has(item);
        if (item === known[index] || item === known[index + shift] || moved()) {
          result.push(item as Json);
          continue;
        }
      }
      path.push(index);
      result.push(copy(item, known?.[index]));
      path.pop();
    }
    return result;
  }

  function copyRecord(record: Record<string, unknown>, known: Record<string, Json> | undefined): Json {
    const names = keys(record);
    const isWide = names.length >= WIDE;
    // With no prototype an object starts as a hash table, and V8 makes no hidden class for each key on the way there.
    const result = (isWide ? setPrototypeOf(create(null), objectPrototype) : {}) as Record<string, unknown>;
    const changed: string[] | undefined = frozen && known && isWide ? [] : undefined;
    let stillThere = 0;
    for (const key of names) {
      const field = record[key];
      const knownField = known && ownField(known, key);
      if (knownField !== undefined) stillThere++;
      if (field !== undefined && field === knownField) {
        setField(result, key, field);
        continue;
      }
      changed?.push(key);
      if (field !== undefined) {
        path.push(key);
        setField(result, key, copy(field, knownField));
        path.pop();
      } else if (dialect === 'expected') setField(result, key, undefined);
    }
    if (known && changed && isFrozen(known)) {
      const oldNames = keysOfFrozen(known);
      const removed = stillThere < oldNames.length ? oldNames.filter((key) => !hasOwn(result, key)) : [];
      noteRevision(known, result as JsonObject, changed.concat(removed));
    }
    return result as Json;
  }

  return source === previous && previous !== undefined ? previous : copy(source, previous);
}
