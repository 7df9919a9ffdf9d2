import { slotsOf, tagOf } from '../../util/realms';
import type { Host } from '../suite/host';

// What the environment, outside Jest's sandbox, and the API, inside it, know of each other.

/** The part of a host that follows and fails tests. The environment offers it. */
export type EnvironmentLink = Pick<Host, 'file' | 'currentTest' | 'originOfCode' | 'attach' | 'fail'>;

/** What a scenario says of itself, on the function of its test. */
export interface ScenarioTest {
  index: number;
  /** The stack that its test should have, so that editors find the user's line. */
  stack(): string;
  /** How many tests Jest must let run at once. */
  concurrency: number;
}

export const environmentLink = () => slotsOf().get('environment') as EnvironmentLink | undefined;
export const scenarioOf = (testFunction: unknown) => tagOf<ScenarioTest>(testFunction, 'scenario test');
