const base = require('../stryker.config');

/** @type {import('@stryker-mutator/api/core').PartialStrykerOptions} */
module.exports = {
  ...base,
  // The table of calls, and the rules, checks and doubts that read it.
  mutate: [
    'src/core/calls/*.ts',
    'src/core/rules/{conditions,when,rule-checker}.ts',
    'src/core/expectations/check-calls.ts',
    'src/run/observe/{sent-results,tool-names}.ts',
    'src/run/checks/run-doubts.ts',
  ],
  jest: { ...base.jest, configFile: '__tests__/mutation/calls/jest.config.js' },
  htmlReporter: { fileName: 'coverage/mutation/calls.html' },
  jsonReporter: { fileName: 'coverage/mutation/calls.json' },
};
