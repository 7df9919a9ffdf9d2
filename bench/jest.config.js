module.exports = {
  rootDir: '..',
  preset: './preset/jest-preset.js',
  roots: ['<rootDir>/bench'],
  testMatch: ['<rootDir>/bench/*.bench.ts'],
  transformIgnorePatterns: ['/node_modules/', '<rootDir>/dist/'],
  testTimeout: 600_000,
};
