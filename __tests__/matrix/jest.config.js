module.exports = {
  globalSetup: './support/set-up.js',
  globalTeardown: './support/tear-down.js',
  testMatch: ['<rootDir>/*.test.js'],
  transform: {},
  maxWorkers: 2,
  // Each test spawns Jest or tsc, some of them several times.
  testTimeout: 300_000,
};
