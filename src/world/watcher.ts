import { slotsOf } from '../realms';
import type { Engine } from './engine';

/** Whoever fails a test for what happens in the worlds that it creates. */
export interface Watcher {
  /** `origin` has the stack of the line that created the world. */
  watch(engine: Engine, options: { enforce: boolean; origin: Error }): void;
}

export function currentWatcher(): Watcher | undefined {
  return (slotsOf().get('test file') as { watcher: Watcher } | undefined)?.watcher;
}
