// Paths are from the bundle. Before anything else is loaded, or `automock` would replace this package with mocks.
const { jest: thisFile } = require('@jest/globals') as { jest: { deepUnmock(path: string): void } };
thisFile.deepUnmock(__filename);
thisFile.deepUnmock('../index');
thisFile.deepUnmock('./watch-mocks');

const { gate } = require('../../../edge/gate') as typeof import('../../../edge/gate');
const { hookFetch } = require('../../../edge/model/fetch-hook') as typeof import('../../../edge/model/fetch-hook');
const { slotsOf } = require('../../../util/realms') as typeof import('../../../util/realms');
const { jestGlobals } = require('./jest-globals') as typeof import('./jest-globals');
const { registerMatchers } = require('../../suite/register-matchers') as typeof import('../../suite/register-matchers');

const globals = jestGlobals();
if (!globals) throw new Error('agent-scenarios/setup belongs in "setupFilesAfterEnv" of the Jest config.');
registerMatchers(globals.expect);
hookFetch(globalThis);
// Without the environment, this is the last chance to come before an app that keeps Node's functions as it loads.
gate();
// If one of the `setupFiles` has loaded the package, that was too early to find Jest, and it will not load again.
(slotsOf().get('join test file') as (() => unknown) | undefined)?.();

export {};
