const config = {
  preset: './preset/jest-preset.js',
  testMatch: ['<rootDir>/__tests__/**/*.test.ts'],
  // Tests that import the package by its name get it as built, as users do.
  transformIgnorePatterns: ['/node_modules/', '<rootDir>/dist/'],
  // End-to-end tests spawn Jest, which takes its time on a busy machine.
  testTimeout: 120_000,
};

export default config;
