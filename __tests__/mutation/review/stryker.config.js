const base = require('../stryker.config');

/** @type {import('@stryker-mutator/api/core').PartialStrykerOptions} */
module.exports = {
  ...base,
  // The code that decides a review's verdict and exit code.
  mutate: ['src/commands/review/*.ts', 'src/report/results/review.ts'],
  jest: { ...base.jest, configFile: '__tests__/mutation/review/jest.config.js' },
  htmlReporter: { fileName: 'coverage/mutation/review.html' },
  jsonReporter: { fileName: 'coverage/mutation/review.json' },
};
