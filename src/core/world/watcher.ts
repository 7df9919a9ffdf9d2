import type { Engine } from './engine';
import type { Guard } from './guard';
import { workFollower, type WorkFollower } from './work-follower';

/** Whoever fails a test for what happens in the worlds that it creates. */
export interface Watcher extends WorkFollower<Engine> {
  /** `origin` has the stack of the line that created the world. */
  watch(engine: Engine, options: { enforce: boolean; origin: Error }): void;
  /** Of the open worlds that the current test made, or that all tests share, the last that fits. */
  newest(fits: (engine: Engine) => boolean): Engine | undefined;
  /** While the app's shared timers are run early, the world that they are run for, if it fits. */
  worldInPlace(fits: (engine: Engine) => boolean): Engine | undefined;
  /** For code outside runs, while one of its timers is run long before it is due. */
  guardOfEarlyWork(): Guard | undefined;
  /** What stands for the test in progress, if there is one. */
  currentTest(): unknown;
  /** Has watch mode run the test file again when this file or folder changes. */
  noteInput(path: string): void;
  /** Where all workers of the runner meet. */
  sharedFolder(): string;
  /** For what is wrong, and is no test's doing. */
  failFile(message: string): void;
  /** For what a store has set up. */
  onFileEnd(cleanUp: () => unknown): void;
}

export const CONNECT_RUNNER =
  "Run the file with Jest, or with Vitest and plugins: [agentScenarios()], from 'agent-scenarios/vitest'.";

export const currentWatcher = () => workFollower() as Watcher | undefined;
