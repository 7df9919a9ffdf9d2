import { types } from 'node:util';

/** Whether an `expect()` of any runner threw it. `node:assert` is left out, as an app may refuse with it. */
export function isAssertionError(thrown: unknown): boolean {
  const { matcherResult, name, code } = (thrown ?? {}) as Record<string, unknown>;
  if (code === 'ERR_ASSERTION') return false;
  // Vitest gives the error of a user's own matcher no name.
  return matcherResult !== undefined || name === 'AssertionError' || hasBothValues(thrown);
}

export const hasBothValues = (thrown: unknown): thrown is Error & { actual: unknown; expected: unknown } =>
  types.isNativeError(thrown) && 'actual' in thrown && 'expected' in thrown;
