/** The part of Jest's test API that is used here. Its own types need not be installed. */
export interface JestGlobals {
  test: Declare & { concurrent: Declare; todo(name: string): void };
  afterAll(hook: () => unknown, timeout?: number): void;
  expect: {
    extend(matchers: object): void;
    getState(): { testPath?: string; currentTestName?: string; currentConcurrentTestName?: () => string | undefined };
  };
}

type Test = (name: string, body: () => unknown, timeout?: number) => void;
type Declare = Test & { only: Test; skip: Test };

/** Jest's API, with or without `injectGlobals`. Outside a test file there is none. */
export function jestGlobals(): JestGlobals | undefined {
  // Bun answers for this module with its own runner.
  if (process.versions.bun) return undefined;
  try {
    const globals = require('@jest/globals') as Partial<JestGlobals>;
    return globals.test && globals.expect ? (globals as JestGlobals) : undefined;
  } catch {
    return undefined;
  }
}

export function currentTestName({ expect }: JestGlobals): string | undefined {
  const state = expect.getState();
  return state.currentConcurrentTestName?.() ?? state.currentTestName;
}
