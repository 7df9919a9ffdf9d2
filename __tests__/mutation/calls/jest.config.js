module.exports = {
  ...require('../jest.config'),
  rootDir: '../../..',
  testMatch: ['<rootDir>/__tests__/mutation/calls/suite.js'],
};
