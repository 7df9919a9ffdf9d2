// The part of Vitest that is used here, the same from version 3 on. Its own types need not be installed.

interface Outcome {
  state: string;
  errors?: object[];
  /** From version 5, where it is these whose errors are printed. */
  attempts?: Outcome[];
}

interface Task {
  id: string;
  name: string;
  mode: string;
  meta: object;
  result?: Outcome;
  /** Absent at the top of a file. */
  suite?: Suite;
}

export interface Test extends Task {
  type: 'test';
  concurrent?: boolean;
  context: { onTestFinished(hook: () => unknown, timeout: number): void };
}

export interface Suite extends Task {
  type: 'suite';
  tasks: (Suite | Test)[];
}

export interface File extends Suite {
  filepath: string;
}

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
  onTaskUpdate?(packs: [id: string, result: Outcome | undefined, meta: object][], events: never[]): unknown;
}

export type Hook = (...args: unknown[]) => unknown;

export interface Vitest {
  test: ((title: string, options: object, body: (context: { task: Test }) => unknown) => void) & {
    todo(title: string): void;
  };
  expect: ((value: unknown) => { toBe(value: unknown): void }) & { extend(matchers: object): void };
  vi: { resetModules(): void };
  inject(key: string): unknown;
  getCurrentSuite(): { tasks: unknown[] };
  /** A file that did not load has none. */
  getHooks(suite: Suite): Record<'beforeAll' | 'beforeEach', Hook[]> | undefined;
  getFn(test: Test): () => unknown;
}

export const testsIn = (suite: Suite): Test[] =>
  suite.tasks.flatMap((task) => (task.type === 'test' ? task : testsIn(task)));

/** The groups that it is in, the outermost first. */
export const suitesAbove = ({ suite }: Task): Suite[] =>
  suite && !('filepath' in suite) ? [...suitesAbove(suite), suite] : [];
