export type JestGlobals = typeof import('@jest/globals');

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
