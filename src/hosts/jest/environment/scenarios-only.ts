import { addedTest, type EventHandler } from './circus';
import { resolveFromJest } from '../from-jest';
import { scenarioOf } from '../link';

type Runner = (
  global: unknown,
  project: unknown,
  environment: { handleTestEvent?: EventHandler },
  ...rest: unknown[]
) => unknown;

/** Jest's own runner, in whatever environment, but with plain tests skipped. They are no part of a command's task, and may ask a model. */
const scenariosOnly: Runner = (global, project, environment, ...rest) => {
  const own = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = (event, state) => {
    const test = event.name === 'add_test' ? addedTest(state) : undefined;
    if (test?.type === 'test' && !scenarioOf(test.fn)) test.mode = 'skip';
    return own?.(event, state);
  };
  const circus = require(resolveFromJest('jest-circus/runner')) as Runner | { default: Runner };
  return ('default' in circus ? circus.default : circus)(global, project, environment, ...rest);
};

export = scenariosOnly;
