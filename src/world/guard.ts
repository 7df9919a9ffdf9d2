import { isList } from '../json/json';
import { print } from '../json/print';

const { hasOwn } = Object;
const { get, set, deleteProperty, ownKeys, getOwnPropertyDescriptor, getPrototypeOf } = Reflect;
const Guarded = Proxy;

const BEHIND = Symbol('behind the guard');

type Behind = Record<PropertyKey, unknown>;

/** The draft or value that a guard stands for, or else the value itself. */
export function unguard(value: unknown): unknown {
  return (typeof value === 'object' && (value as Behind | null)?.[BEHIND]) || value;
}

/**
 * A view of the state that hides inherited keys. `state.orders[id]` is truthy for `__proto__` and `constructor`,
 * on a draft too, and "find it, then set its status" would write to `Object.prototype` with no patch.
 * `onWrite` is called before each write, even one that changes nothing.
 */
export function guard(state: object, onWrite: () => void): object {
  const views = new Map<object, object>();

  function view(value: unknown): unknown {
    if (typeof value !== 'object' || value === null) return value;
    let seen = views.get(value);
    if (!seen) {
      // A stand-in target, because a proxy may not show a frozen target's fields as anything but themselves.
      const shell = (isList(value) ? [] : {}) as Behind;
      shell[BEHIND] = value;
      views.set(value, (seen = new Guarded(shell, traps)));
    }
    return seen;
  }

  const behind = (shell: Behind) => shell[BEHIND] as Behind;
  const traps: ProxyHandler<Behind> = {
    get(shell, key) {
      const target = behind(shell);
      if (key === BEHIND) return target;
      const value: unknown = get(target, key);
      if (typeof key === 'symbol' || (typeof value !== 'object' && typeof value !== 'function')) return value;
      if (typeof value === 'object' && key !== '__proto__') return view(value);
      if (hasOwn(target, key)) return view(value);
      const isMethod = typeof value === 'function' && (isList(target) || key === 'hasOwnProperty');
      return isMethod ? inert(value) : undefined;
    },
    has: (shell, key) => (isList(shell) ? key in behind(shell) : hasOwn(behind(shell), key)),
    set(shell, key, value: unknown) {
      onWrite();
      const target = behind(shell);
      if (key === '__proto__' && !hasOwn(target, key)) throw new TypeError('"__proto__" cannot be a key in the state.');
      if (value === undefined && !isList(target)) return deleteProperty(target, key);
      if (isList(target) && typeof key === 'string' && key !== 'length' && !isPosition(key, target.length)) {
        throw new TypeError(`${print(key)} is not a position in an array.`);
      }
      return set(target, key, unguard(value));
    },
    deleteProperty(shell, key) {
      onWrite();
      return !hasOwn(behind(shell), key) || deleteProperty(behind(shell), key);
    },
    ownKeys: (shell) => ownKeys(behind(shell)),
    getOwnPropertyDescriptor(shell, key) {
      const found = getOwnPropertyDescriptor(behind(shell), key);
      if (!found) return undefined;
      if (key === 'length' && isList(shell)) return { ...found, writable: true };
      // A getter, so that listing the keys of a large table does not draft each of its records.
      return { enumerable: found.enumerable, configurable: true, get: () => traps.get?.(shell, key, shell) as unknown };
    },
    getPrototypeOf: (shell) => getPrototypeOf(behind(shell)),
    defineProperty: () => false,
    setPrototypeOf: () => false,
    preventExtensions: () => false,
  };

  return view(state) as object;
}

// `splice` and `unshift` write past the end as they make room. A write further out would cost a step for each hole.
const MAX_GAP = 100_000;

function isPosition(key: string, length: number): boolean {
  return /^(0|[1-9]\d*)$/.test(key) && +key <= length + MAX_GAP;
}

const inertMethods = new WeakMap<object, unknown>();

/** A built-in method that can be called, but through which nothing can be written. */
function inert(method: object): unknown {
  let safe = inertMethods.get(method);
  if (!safe) {
    const callable = method as (...args: unknown[]) => unknown;
    safe = new Guarded(function () {}.bind(null), {
      apply: (_, receiver, args: unknown[]) => callable.apply(receiver, args),
      construct: (_, args: unknown[]) => Reflect.construct(callable, args) as object,
      get(_, key) {
        const value: unknown = get(method, key);
        if (typeof key === 'symbol') return value;
        return typeof value === 'function' ? inert(value) : typeof value === 'object' ? undefined : value;
      },
      set: () => false,
      defineProperty: () => false,
      setPrototypeOf: () => false,
    });
    inertMethods.set(method, safe);
  }
  return safe;
}
