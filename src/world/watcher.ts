import type { Engine } from './engine';

/** Whoever fails a test for what happens in the worlds that it creates. */
export interface Watcher {
  /** `origin` has the stack of the line that created the world. */
  watch(engine: Engine, options: { enforce: boolean; origin: Error }): void;
}

/** On the global object, so that it outlives `jest.resetModules()`. */
export const RECORDER = Symbol.for('agent-scenarios.recorder');

export function currentWatcher(): Watcher | undefined {
  return (globalThis as { [RECORDER]?: Watcher })[RECORDER];
}
