import { UsageError } from '../../text/usage-error';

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

/** Jest's API, with or without `injectGlobals`. Outside a test file there is none, and worlds work all the same. */
export function jestGlobals(): JestGlobals | undefined {
  try {
    const globals = require('@jest/globals') as Partial<JestGlobals>;
    return globals.test && globals.expect ? (globals as JestGlobals) : undefined;
  } catch {
    return undefined;
  }
}

export function requireJest(): JestGlobals {
  const globals = jestGlobals();
  if (globals) return globals;
  throw new UsageError('scenario() declares a Jest test, so it can only be called in a file that Jest runs.');
}

export function currentTestName({ expect }: JestGlobals): string | undefined {
  const state = expect.getState();
  return state.currentConcurrentTestName?.() ?? state.currentTestName;
}
