module.exports = {
  ...require('../jest.config'),
  rootDir: '../../..',
  testMatch: ['<rootDir>/__tests__/mutation/runs/suite.js'],
  testEnvironment: require.resolve('./environment'),
  transform: { '\\.[jt]s$': require.resolve('../transformer') },
  // These are ES modules, or are loaded as such.
  transformIgnorePatterns: [
    '/node_modules/(?!(ai|zod|@ai-sdk|@workflow|nanoid|@paralleldrive|@noble|postgres|kysely)/)',
  ],
  testTimeout: 5000,
};
