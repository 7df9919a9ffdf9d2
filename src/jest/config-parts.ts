import { resolveFromJest } from './from-jest';

export const ENVIRONMENT = require.resolve('../../preset/environment');
export const DELEGATING_ENVIRONMENT = require.resolve('./delegating-environment');
export const SETUP = require.resolve('./setup');
export const REPORTER = require.resolve('../../preset/reporter');
export const RESOLVER = require.resolve('./resolver');

/** The key in `testEnvironmentOptions` that tells the delegating environment which one to extend. */
export const BASE_OPTION = 'agentScenariosBase';

export const transform = (): Record<string, string> => ({
  '\\.[cm]?tsx?$': require.resolve('./transformer'),
  // As in Jest's default, which leaves .mjs and .cjs alone.
  '\\.jsx?$': resolveFromJest('babel-jest'),
});
