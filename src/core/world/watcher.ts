import { slotsOf } from '../../util/realms';
import type { Engine } from './engine';

/** Whoever fails a test for what happens in the worlds that it creates. */
export interface Watcher {
  /** `origin` has the stack of the line that created the world. */
  watch(engine: Engine, options: { enforce: boolean; origin: Error }): void;
  /** Of the open worlds that the current test made, or that all tests share, the last that fits. */
  newest(fits: (engine: Engine) => boolean): Engine | undefined;
  /** What stands for the test in progress, if there is one. */
  currentTest(): unknown;
  /** Gives a function that waits, for a while, for the timers, files and processes that the current run has left going. */
  followRun(): () => Promise<void>;
  /** Has watch mode run the test file again when this file or folder changes. */
  noteInput(path: string): void;
  /** For what is wrong, and is no test's doing. */
  failFile(message: string): void;
  /** For what a store has set up. */
  onFileEnd(cleanUp: () => unknown): void;
}

export const CONNECT_RUNNER =
  "Run the file with Jest, or with Vitest and plugins: [agentScenarios()], from 'agent-scenarios/vitest'.";

export function currentWatcher(): Watcher | undefined {
  const join = slotsOf().get('join test file') as (() => unknown) | undefined;
  return ((slotsOf().get('test file') ?? join?.()) as { watcher: Watcher } | undefined)?.watcher;
}
