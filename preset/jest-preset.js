const { ENVIRONMENT, REPORTER, RESOLVER, SETUP, esmOptions, transform } = require('../dist/jest/config-parts');

module.exports = {
  testEnvironment: ENVIRONMENT,
  setupFilesAfterEnv: [SETUP],
  reporters: ['default', REPORTER],
  resolver: RESOLVER,
  transform: transform(),
  ...esmOptions(),
};
