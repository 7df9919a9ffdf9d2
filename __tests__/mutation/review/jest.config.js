module.exports = {
  ...require('../jest.config'),
  rootDir: '../../..',
  testMatch: ['<rootDir>/__tests__/mutation/review/suite.js'],
  testTimeout: 5000,
};
