import { AsyncLocalStorage } from 'node:async_hooks';
import type { Finding } from '../expectations/finding';

/** How to reach the run that some code is a part of, even after that run has ended. */
export interface CurrentRun {
  fail(finding: Finding): void;
  warn(message: string): void;
}

// On the global object, so that it outlives `jest.resetModules()`.
const CURRENT = Symbol.for('agent-scenarios.current-run');

export const currentRun = ((globalThis as { [CURRENT]?: AsyncLocalStorage<CurrentRun> })[CURRENT] ??=
  new AsyncLocalStorage());
