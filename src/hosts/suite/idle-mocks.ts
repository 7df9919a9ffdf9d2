import { shared } from '../../util/realms';
import { UsageError } from '../../util/text/usage-error';

/** For each mock that the test file has asked for: why it does nothing, if so. */
export const mockProblems = () => shared<(() => string | undefined)[]>('mocks', () => []);

/** A mock of the app's pool or client is what keeps its tools from the real one, so no world starts without it. */
export function refuseIdleMocks(): void {
  for (const problemOf of mockProblems()) {
    const problem = problemOf();
    if (problem) throw new UsageError(problem);
  }
}
