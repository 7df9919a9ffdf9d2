import { contextVariable } from '../../util/scope/context';
import { UsageError } from '../../util/text/usage-error';
import { currentEngine } from '../../core/world/current-world';
import type { Store } from '../../core/state/store';

const beingSetUp = contextVariable<ReadonlyMap<Store, unknown>>('store setup');

const reached = new WeakSet<object>();

/** Whether any code has used its store's client or path to get to this copy. */
export const wasReached = (copy: object) => reached.has(copy);

/** While `setup` runs, the store's client reaches the data being made, so that the app's own migrations can run. */
export const duringSetup = <Result>(store: Store, copy: unknown, setup: () => Result) =>
  beingSetUp.run(new Map(beingSetUp.get()).set(store, copy), setup);

/** The copy that the running code is to reach, if it is part of a run or of a test with a world. */
export function findCopy<Copy>(thing: string, store: Store): Copy | undefined {
  const setup = beingSetUp.get();
  if (setup?.has(store)) return setup.get(store) as Copy;
  const engine = currentEngine(thing, ({ stores }) => [...stores.values()].some((entry) => entry.store === store));
  if (!engine) return undefined;
  const copy = engine.data.copyOf(store);
  if (copy && engine.data.isReachable) {
    reached.add(copy);
    return copy as Copy;
  }
  const message = engine.isClosed
    ? `${thing} was used after its run had ended. Await all work before the agent returns.`
    : `${thing} was used in a world that lacks that store. Add it to the world's "stores".`;
  engine.fail(message);
  throw new UsageError(message);
}

export function currentCopy<Copy>(thing: string, store: Store): Copy {
  const copy = findCopy<Copy>(thing, store);
  if (copy !== undefined) return copy;
  throw new UsageError(
    `${thing} was used outside a run, where it has no data. Use it in a scenario, or after "await world.create()" in a test.`,
  );
}
