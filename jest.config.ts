// CommonJS, as the package is: Node 22 and later load this file themselves.
module.exports = {
  preset: './preset/jest-preset.js',
  testMatch: ['<rootDir>/__tests__/**/*.test.ts'],
  // Tests that import the package by its name get it as built, as users do.
  transformIgnorePatterns: ['/node_modules/', '<rootDir>/dist/'],
  // End-to-end tests spawn Jest, which takes its time on a busy machine.
  testTimeout: 120_000,
  // Jest's default leaves a core idle, which on two cores is half of them.
  maxWorkers: '100%',
};
