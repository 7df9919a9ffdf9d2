module.exports = {
  ...require('../jest.config'),
  rootDir: '../../..',
  testMatch: ['<rootDir>/__tests__/mutation/gate/suite.js'],
  testTimeout: 5000,
};
