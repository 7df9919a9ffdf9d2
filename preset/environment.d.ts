import * as built from '../dist/hosts/jest/environment/environment';

/**
 * Jest's Node environment, with the recording of worlds.
 *
 * @example
 * // jest.config.js
 * module.exports = { testEnvironment: 'agent-scenarios/environment' };
 */
declare class Environment extends built.default {}

declare namespace Environment {
  const withScenarioRecording: typeof built.withScenarioRecording;
}

export = Environment;
