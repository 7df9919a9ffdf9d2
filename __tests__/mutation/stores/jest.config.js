module.exports = {
  ...require('../runs/jest.config'),
  testMatch: ['<rootDir>/__tests__/mutation/stores/*.suite.js'],
  testTimeout: 15_000,
};
