import { guards } from '../../../core/world/guard';
import { intercept } from '../../../util/intercept';

const CLASSES = ['Object', 'Array', 'Date', 'RegExp', 'Map', 'Set'] as const;

/**
 * Jest's `structuredClone` gives objects of the outer realm. An SDK that compares constructors, as the AI SDK does with an
 * approved call, takes those for other values. So in a run, a clone gets the sandbox's own prototypes.
 */
export function cloneInSandbox(global: object): void {
  const sandbox = global as typeof globalThis;
  const prototypes = new Map<unknown, object>(
    CLASSES.map((name) => [globalThis[name].prototype, sandbox[name].prototype]),
  );
  const guardInUse = guards(global).get;
  intercept(global, 'structuredClone', (call) => {
    const clone = call();
    const left = guardInUse() ? [clone] : [];
    for (const value of left) {
      // An object that has been visited has another prototype by now, so a cycle ends here.
      const prototype = value instanceof Object && prototypes.get(Object.getPrototypeOf(value));
      if (!prototype) continue;
      const inner: unknown[] =
        value instanceof Map || value instanceof Set ? [...value.entries()] : Object.values(value);
      Object.setPrototypeOf(value, prototype);
      for (const each of inner) left.push(each);
    }
    return clone;
  });
}
