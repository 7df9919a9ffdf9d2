module.exports = {
  ...require('../runs/jest.config'),
  testMatch: ['<rootDir>/mutation/stores/*.suite.js'],
  testTimeout: 15_000,
};
