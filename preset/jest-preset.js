const { resolveFromJest } = require('../dist/jest/from-jest');

module.exports = {
  testEnvironment: require.resolve('../dist/jest/environment'),
  setupFilesAfterEnv: [require.resolve('../dist/jest/setup')],
  reporters: ['default', require.resolve('../dist/jest/reporter')],
  resolver: require.resolve('../dist/jest/resolver'),
  transform: {
    '\\.[cm]?tsx?$': require.resolve('../dist/jest/transformer'),
    '\\.[cm]?jsx?$': resolveFromJest('babel-jest'),
  },
  // Jest's default of 5 would hold back concurrent scenarios, whose own limit is the `concurrency` setting.
  maxConcurrency: 100,
};
