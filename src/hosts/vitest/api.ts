import type { RunnerTaskResultPack, RunnerTestCase, RunnerTestFile, RunnerTestSuite } from 'vitest' with {
  'resolution-mode': 'import',
};
import type { Invocation } from '../suite/host';

export type Test = RunnerTestCase;
export type Suite = RunnerTestSuite;
export type File = RunnerTestFile;

/** The part of Vitest's runner that is used here, the same from version 3 on. */
export interface Runner {
  config: { name?: string; isolate?: boolean; maxConcurrency: number; expect?: { requireAssertions?: boolean } };
  importFile(...given: unknown[]): unknown;
  onCollectStart?(file: File): unknown;
  onCollected?(files: File[]): unknown;
  onBeforeRunSuite?(suite: Suite): unknown;
  onBeforeRunTask?(test: Test): unknown;
  onBeforeTryTask?(test: Test, options: unknown): unknown;
  onAfterRunTask?(test: Test): unknown;
  onAfterRunSuite?(suite: Suite): unknown;
  onTaskUpdate?(packs: RunnerTaskResultPack[], events: never[]): unknown;
}

export type Hook = (...args: unknown[]) => unknown;

export interface Vitest {
  test: ((title: string, options: object, body: (context: { task: Test }) => unknown) => void) & {
    todo(title: string): void;
  };
  expect: ((value: unknown) => { toBe(value: unknown): void }) & { extend(matchers: object): void };
  vi: { resetModules(): void };
  inject(key: string): unknown;
  getCurrentSuite(): { tasks: Partial<Test>[] };
  /** A file that did not load has none. */
  getHooks(suite: Suite): Record<'beforeAll' | 'beforeEach', Hook[]> | undefined;
  getFn(test: Test): () => unknown;
}

/** Vitest calls its runner's API experimental, so each use of it that could fail in silence is checked. */
export const unsupported = (action: string) =>
  new Error(`agent-scenarios cannot ${action} in this version of Vitest. Use a version from 3.1 to 5.`);

/** The key under which the main process provides the invocation to workers. */
export const INVOCATION_KEY = 'agent-scenarios';

export interface VitestInvocation extends Invocation {
  pid: number;
  /** The arguments that say which config to use, for the commands that messages print. */
  configArguments: string[];
}
