// A brand, because `instanceof` is false across `jest.resetModules()` and across realms.
const BRAND = Symbol.for('agent-scenarios.usage-error');

/** A mistake in the test itself, as opposed to something that the agent or the provider did. */
export class UsageError extends Error {
  constructor(message: string) {
    super(message);
    Object.defineProperty(this, BRAND, { value: true });
  }
}

export function isUsageError(error: unknown): error is UsageError {
  return typeof error === 'object' && error !== null && BRAND in error;
}
