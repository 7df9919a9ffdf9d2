// Stryker starts Jest once for each mutant, so all that is slow to start is left out here.
module.exports = {
  rootDir: '../..',
  roots: ['<rootDir>/__tests__/mutation'],
  testMatch: ['<rootDir>/__tests__/mutation/suite.js'],
  testEnvironment: require.resolve('./environment'),
  transform: { '\\.ts$': require.resolve('./transformer') },
  moduleFileExtensions: ['ts', 'js', 'json'],
  testTimeout: 30_000,
  watchman: false,
};
