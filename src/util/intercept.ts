type Around = (call: (args?: unknown[]) => unknown, args: unknown[], receiver: object) => unknown;

/**
 * Puts a hook around a function or a class, if the owner has it, and returns what removes the hook.
 * A proxy keeps the function's name, length and properties, so a mock stays a mock.
 */
export function intercept(owner: object, name: string, around: Around): () => void {
  const own: unknown = Reflect.get(owner, name);
  if (typeof own !== 'function') return () => {};
  const hook = new Proxy(own, {
    apply: (target, receiver: object, args: unknown[]) =>
      around((given = args) => Reflect.apply(target, receiver, given), args, receiver),
    construct: (target, args: unknown[], subclass) =>
      around((given = args) => Reflect.construct(target, given, subclass), args, target) as object,
  });
  if (!Reflect.set(owner, name, hook))
    throw new Error(`agent-scenarios cannot watch "${name}" on Node ${process.version}, since it cannot be replaced.`);
  return () => {
    if (Reflect.get(owner, name) === hook) Reflect.set(owner, name, own);
  };
}
