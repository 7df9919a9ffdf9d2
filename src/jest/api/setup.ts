// Paths are from the bundle. Before anything else is loaded, or `automock` would replace this package with mocks.
const { jest: thisFile } = require('@jest/globals') as { jest: { deepUnmock(path: string): void } };
thisFile.deepUnmock(__filename);
thisFile.deepUnmock('../index');

const { hookFetch } = require('../../model/fetch-hook') as typeof import('../../model/fetch-hook');
const { jestGlobals } = require('./jest-globals') as typeof import('./jest-globals');
const { registerMatchers } = require('./register-matchers') as typeof import('./register-matchers');

const globals = jestGlobals();
if (!globals) throw new Error('agent-scenarios/setup belongs in "setupFilesAfterEnv" of the Jest config.');
registerMatchers(globals);
hookFetch(globalThis);

export {};
