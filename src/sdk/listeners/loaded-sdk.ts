import { tag, tagOf } from '../../util/realms';

/**
 * Makes a function that passes a module to `listen`, if the app has loaded that module.
 * Node does not list the ES modules that it has loaded, so `sign` names a global that the SDK sets as it loads.
 * If a release drops that global, its calls are only not reported.
 */
export function whenLoaded<Sdk>(id: string, sign: string, listen: (sdk: Sdk) => void): () => Promise<void> | void {
  let path: string | null | undefined;
  let imported: Promise<void> | undefined;
  return () => {
    if (path === undefined) path = pathOf(id);
    if (path === null) return;
    // Both copies may be loaded, as when an adapter requires what the app imports.
    if (require.cache[path]) listen(require(id) as Sdk);
    // Jest refuses `import()` outside its ESM mode, where the app cannot have imported the SDK either.
    if (Symbol.for(sign) in globalThis) return (imported ??= import(id).then(listen, () => {}));
  };
}

function pathOf(id: string): string | null {
  try {
    return require.resolve(id);
  } catch {
    return null;
  }
}

/** Puts `wrap(own)` in place of a public method, once. A release or a mock that lacks the method is left alone. */
export function wrapMethod<Methods extends object, Key extends keyof Methods>(
  owner: { prototype: Methods } | undefined,
  key: Key,
  wrap: (own: Methods[Key]) => Methods[Key] & object,
): void {
  const own = owner?.prototype?.[key];
  if (!owner || typeof own !== 'function' || tagOf(own, 'connected')) return;
  const value = tag(wrap(own), 'connected');
  Object.defineProperty(owner.prototype, key, { value, writable: true, configurable: true });
}
