import { IMMER_STATE } from './immer-state';

const { get, getPrototypeOf } = Reflect;
const View = Proxy;

/** An object or array, by its own keys alone. */
export interface Viewed {
  readonly base: object;
  has(key: string): boolean;
  read(key: string): unknown;
  write(key: string, value: unknown): void;
  keys(): string[];
  asImmerDraft(): object;
}

const BEHIND = Symbol('behind the view');

/** A stand-in target, because a proxy may not show a frozen target's fields as anything but themselves. */
type Shell = { 0: Viewed };

export function nodeOf(value: object): Viewed | undefined {
  return (value as { [BEHIND]?: Viewed })[BEHIND];
}

/**
 * What a tool is handed. It hides inherited keys: `state.orders[id]` would be truthy for `__proto__` and `constructor`,
 * and "find it, then set its status" would write to `Object.prototype`.
 */
export function viewOf(node: Viewed, isArray: boolean): object {
  return new View<Shell>(isArray ? ([node] as [Viewed]) : { 0: node }, isArray ? LIST : RECORD);
}

const trapsFor = (isArray: boolean): ProxyHandler<Shell> => ({
  get({ 0: node }, key) {
    if (typeof key === 'symbol') {
      if (key === IMMER_STATE) return node.asImmerDraft();
      return key === BEHIND ? node : (get(node.base, key) as unknown);
    }
    const own = node.read(key);
    if (own !== undefined || !(isArray || key === 'hasOwnProperty')) return own;
    const inherited: unknown = get(node.base, key);
    return typeof inherited === 'function' ? inert(inherited) : undefined;
  },
  has: ({ 0: node }, key) => (typeof key === 'string' && node.has(key)) || (isArray && key in Array.prototype),
  set({ 0: node }, key, value) {
    if (typeof key === 'string') node.write(key, value);
    return true;
  },
  deleteProperty({ 0: node }, key) {
    if (typeof key === 'string' && (node.has(key) || (!isArray && key !== '__proto__'))) node.write(key, undefined);
    return true;
  },
  ownKeys: ({ 0: node }) => node.keys(),
  getOwnPropertyDescriptor({ 0: node }, key) {
    if (typeof key === 'symbol' || !node.has(key)) return undefined;
    if (isArray && key === 'length') return { value: node.read(key), writable: true };
    // A getter, so that listing the keys of a large table makes no view of each record.
    return { enumerable: true, configurable: true, get: () => node.read(key) };
  },
  getPrototypeOf: ({ 0: node }) => getPrototypeOf(node.base),
  defineProperty: () => false,
  setPrototypeOf: () => false,
  preventExtensions: () => false,
});

const [LIST, RECORD] = [trapsFor(true), trapsFor(false)];

const inertMethods = new WeakMap<object, unknown>();

/** A built-in method that can be called, but through which nothing can be written. */
function inert(method: object): unknown {
  let safe = inertMethods.get(method);
  if (!safe) {
    const callable = method as (...args: unknown[]) => unknown;
    safe = new View(function () {}.bind(null), {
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
