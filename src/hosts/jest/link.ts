import { slotsOf, tagOf } from '../../util/realms';
import type { Charges, Host } from '../suite/host';

// What the environment, outside Jest's sandbox, and the API, inside it, know of each other.

/** Offered by the environment. */
export interface EnvironmentLink {
  project?: string;
  projectName?: string;
  /** The test whose code is running, if that can be told. */
  currentTest(): object | undefined;
  originOfCode: Host['originOfCode'];
  /** Something has gone wrong after the last chance to fail a test. */
  tooLate(error: Error): void;
}

/** What a scenario says of itself, on the function of its test. */
export interface ScenarioTest {
  index: number;
  /** The stack that its test should have, so that editors find the user's line. */
  stack(): string;
  /** How many tests Jest must let run at once. */
  concurrency: number;
}

export const environmentLink = () => slotsOf().get('environment') as EnvironmentLink | undefined;
/** There are none until the API is loaded, so that a test file with no world pays nothing for them. */
export const chargesIn = (global: object) =>
  (slotsOf(global).get('test file') as { watcher: Charges } | undefined)?.watcher;
export const scenarioOf = (testFunction: unknown) => tagOf<ScenarioTest>(testFunction, 'scenario test');
