import { builtFile, presetFile } from '../built-files';
import { resolveFromJest } from '../from-jest';

export const ENVIRONMENT = presetFile('environment');
export const DELEGATING_ENVIRONMENT = builtFile('delegating-environment');
export const SETUP = builtFile('setup');
export const REPORTER = presetFile('reporter');
export const RESOLVER = builtFile('resolver');

/** The key in `testEnvironmentOptions` that tells the delegating environment which one to extend. */
export const BASE_OPTION = 'agentScenariosBase';

export const transform = (): Record<string, string> => ({
  '\\.[cm]?tsx?$': builtFile('transformer'),
  // As in Jest's default, which leaves .mjs and .cjs alone.
  '\\.jsx?$': resolveFromJest('babel-jest'),
});
