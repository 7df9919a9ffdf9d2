import { builtFile, presetFile } from '../built-files';
import { ESM_EXTENSIONS, isEsmAskedFor } from '../esm-mode';
import { resolveFromJest } from '../from-jest';

export const ENVIRONMENT = presetFile('environment');
export const DELEGATING_ENVIRONMENT = builtFile('delegating-environment');
export const SETUP = builtFile('setup');
export const REPORTER = presetFile('reporter');
export const TRANSFORMER = builtFile('transformer');
export const RESOLVER = builtFile('resolver');

/** The key in `testEnvironmentOptions` that tells the delegating environment which one to extend. */
export const BASE_OPTION = 'agentScenariosBase';

export const transform = (): Record<string, string> => ({
  '\\.[cm]?tsx?$': TRANSFORMER,
  // As in Jest's default, which leaves .mjs and .cjs alone.
  '\\.jsx?$': resolveFromJest('babel-jest'),
});

/** Not by Node's flag alone: a suite may have that for `import()`, and rely on `jest.mock()` in its TypeScript. */
export const esmOptions = (extensions: readonly string[] = []) =>
  isEsmAskedFor() ? { extensionsToTreatAsEsm: [...new Set([...extensions, ...ESM_EXTENSIONS])] } : {};
