import { hookFetch } from '../model/fetch-hook';
import { jestGlobals } from './jest-globals';
import { registerMatchers } from './register-matchers';

const globals = jestGlobals();
if (!globals) throw new Error('agent-scenarios/setup belongs in "setupFilesAfterEnv" of the Jest config.');
registerMatchers(globals);
hookFetch(globalThis);
