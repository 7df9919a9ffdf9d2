import { slotsOf, tagOf } from '../realms';

// What the environment, outside Jest's sandbox, and the API, inside it, know of each other.

/** Offered by the environment. */
export interface EnvironmentLink<Test = object> {
  project?: string;
  projectName?: string;
  /** The test whose code is running, if that can be told. */
  currentTest(): Test | undefined;
  /** Something has gone wrong after the last chance to fail a test. */
  tooLate(error: Error): void;
}

/** Stands for the test file, where no test is to blame. */
export const WHOLE_FILE = 'the test file';

/** Offered by the API once it is loaded, so that a test file with no world pays nothing for it. */
export interface Charges<Test = object> {
  /** Lets the calls that the test did not await finish, and closes its worlds. */
  finishTest(test: Test): Promise<void>;
  finishAll(): Promise<void>;
  noteUncaught(error: unknown, promise: object | undefined): void;
  noteHandled(promise: object): void;
  /** Everything held against a test, in any of its tries, so that a retry cannot wash it out. */
  errorsOf(culprit: Test | typeof WHOLE_FILE): Error[];
  /** Those with something held against them. From here on, whatever goes wrong is too late. */
  end(): (Test | typeof WHOLE_FILE)[];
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
export const chargesIn = (global: object) =>
  (slotsOf(global).get('test file') as { watcher: Charges } | undefined)?.watcher;
export const scenarioOf = (testFunction: unknown) => tagOf<ScenarioTest>(testFunction, 'scenario test');
