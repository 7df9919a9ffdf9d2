import { createRequire } from 'node:module';
import * as vitest from 'vitest';

const { withScenarios } = createRequire(import.meta.url)('../dist/vitest/runner.js');

// From version 4.1 these are in one place. By a variable, since later versions lack the others.
const older = (name) => import(/* @vite-ignore */ `vitest/${name}`);
const Base = vitest.TestRunner ?? (await older('runners')).VitestTestRunner;
const {
  getCurrentSuite,
  getFn = Base.getTestFn,
  getHooks = Base.getSuiteHooks,
} = vitest.TestRunner ?? (await older('suite'));

export default withScenarios(Base, { ...vitest, getCurrentSuite, getFn, getHooks });
