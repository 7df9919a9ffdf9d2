import { slotsOf, tagOf } from '../../util/realms';
import type { DeclaredTest, Host } from '../suite/host';

// What the environment, outside Jest's sandbox, and the API, inside it, know of each other.

/** The part of a host that follows and fails tests. The environment offers it, as own properties that need no `this`. */
export type EnvironmentLink = Pick<Host, 'file' | 'timers' | 'currentTest' | 'originOfCode' | 'attach' | 'fail'>;

export const environmentLink = () => slotsOf().get('environment') as EnvironmentLink | undefined;
/** What a scenario says of itself, on the function of its test. */
export const scenarioOf = (testFunction: unknown) => tagOf<DeclaredTest>(testFunction, 'scenario test');
