import * as built from '../dist/hosts/jest/environment/environment';

/** Jest's Node environment, with the recording of worlds. */
declare class Environment extends built.default {}

declare namespace Environment {
  const withScenarioRecording: typeof built.withScenarioRecording;
}

export = Environment;
