const base = require('../stryker.config');

/** @type {import('@stryker-mutator/api/core').PartialStrykerOptions} */
module.exports = {
  ...base,
  // The code that reads a request to a service, answers it, lists its write and makes it fail.
  mutate: [
    'src/edge/stores/service/{service-copy,read-request,parse-body,graphql,is-read,repeats,serve-request,forward-read}.ts',
    'src/core/tools/{fault-schedule,request-pattern}.ts',
  ],
  jest: { ...base.jest, configFile: '__tests__/mutation/services/jest.config.js' },
  htmlReporter: { fileName: 'coverage/mutation/services.html' },
  jsonReporter: { fileName: 'coverage/mutation/services.json' },
};
