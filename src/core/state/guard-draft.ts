import { isDraft, isDraftable } from 'immer';
import { isList, isRecord, type Json } from '../../util/json/json';
import { leavesOf } from '../../util/json/leaves';
import { notAPosition } from './validate-writes';

/** How far past its end an array may be written to. `splice` and `unshift` do so as they make room. */
const MAX_GAP = 500_000;

/** Whether any text in a call's arguments, used as an id, would reach an inherited property such as `__proto__`. */
export function namesInheritedKey(value: Json): boolean {
  // A tool may cut its id out of the text, or change its case.
  if (typeof value === 'string')
    return /__proto__|constructor/i.test(value) || (value.length < 40 && value.trim() in Array.prototype);
  if (isList(value)) return value.some(namesInheritedKey);
  const entries = isRecord(value) ? Object.entries(value) : [];
  return entries.some(([key, field]) => key in Object.prototype || namesInheritedKey(field));
}

/** Whether any value in a call's arguments, used as a position, could lie far past the end of an array. */
export function namesFarPosition(args: Json): boolean {
  return leavesOf(args).some(([, leaf]) => Number(leaf) > MAX_GAP && Number(leaf) < 2 ** 32);
}

/**
 * The same draft, made safe against ids that a model has chosen. On a bare draft, `state.orders[id].status = 'paid'`
 * writes to `Object.prototype` if the id is `__proto__`, and `state.list[1e9] = 1` makes a patch for every hole.
 * `onWrite` is told of every assignment and deletion, even one that changes nothing.
 */
export function guardDraft(draft: object, onWrite?: (value: unknown) => void): object {
  const guards = new Map<unknown, object>();
  const targets = new Map<unknown, unknown>();

  function guard(value: unknown): unknown {
    if (targets.has(value) || !(isDraft(value) || (isDraftable(value) && !Object.isFrozen(value)))) return value;
    const guarded = guards.get(value) ?? new Proxy(value as object, traps);
    guards.set(value, guarded);
    targets.set(guarded, value);
    return guarded;
  }

  const traps: ProxyHandler<object> = {
    get(target, key, receiver) {
      const value: unknown = Reflect.get(target, key);
      if (typeof key === 'symbol') return value;
      if (Object.hasOwn(target, key)) return guard(value);
      const isMethod = isList(target) ? key !== 'constructor' : key === 'hasOwnProperty';
      if (!isMethod || typeof value !== 'function') return undefined;
      // The method can be called, and leads to nothing that can be written to.
      return Object.freeze(Object.setPrototypeOf(value.bind(receiver), null) as object);
    },
    has: (target, key) => (isList(target) ? key in target : Object.hasOwn(target, key)),
    set(target, key, value) {
      if (key === '__proto__' && !Object.hasOwn(target, key))
        throw new TypeError('"__proto__" cannot be a key in the state.');
      if (isList(target) && Number(key === 'length' ? value : String(key)) > target.length + MAX_GAP)
        throw new TypeError(`A write to the state ${notAPosition(String(key === 'length' ? value : key))}`);
      onWrite?.(value);
      return Reflect.set(target, key, targets.get(value) ?? value);
    },
    deleteProperty(target, key) {
      onWrite?.(undefined);
      return Reflect.deleteProperty(target, key);
    },
  };
  return guard(draft) as object;
}
