module.exports = {
  ...require('../jest.config'),
  rootDir: '../../..',
  testMatch: ['<rootDir>/__tests__/mutation/services/suite.js'],
  testTimeout: 5000,
};
