import { AsyncLocalStorage } from 'node:async_hooks';
import { shared } from '../realms';

type Name =
  | 'run'
  | 'route'
  | 'world'
  | 'tool calls'
  | 'tool contexts'
  | 'guard'
  | 'direct'
  | 'way into run'
  | 'store setup'
  | 'spare folder'
  | 'clock'
  | 'turn';

const storageOf = (global?: object) =>
  shared('context', () => new AsyncLocalStorage<Partial<Record<Name, unknown>>>(), global);

/** For this package's own servers and threads, which serve every run and have no guard. */
export const outsideAllRuns = <Result>(work: () => Result) => storageOf().run({ guard: null }, work);

/** A value that follows asynchronous work. All share one storage, since each storage slows every promise. */
export function contextVariable<T>(name: Name, global?: object) {
  const storage = storageOf(global);
  return {
    get: () => storage.getStore()?.[name] as T | undefined,
    run: <Result>(value: T | undefined, work: () => Result) =>
      storage.run({ ...storage.getStore(), [name]: value }, work),
  };
}
