// A project that has installed the package needs only `preset: 'agent-scenarios'`.
module.exports = {
  rootDir: '..',
  preset: './preset/jest-preset.js',
  roots: ['<rootDir>/examples/calculator', '<rootDir>/examples/returns-desk'],
  transformIgnorePatterns: ['/node_modules/', '<rootDir>/dist/'],
};
