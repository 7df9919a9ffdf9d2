module.exports = {
  ...require('./jest.config'),
  roots: ['<rootDir>/examples'],
  testMatch: ['**/faulty-desk/*.test.ts', '**/planted-bug.ts'],
};
