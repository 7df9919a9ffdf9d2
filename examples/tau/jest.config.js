// A project that has installed the package needs only `preset: 'agent-scenarios'`.
module.exports = {
  rootDir: '../..',
  preset: './preset/jest-preset.js',
  roots: ['<rootDir>/examples/tau'],
  transformIgnorePatterns: ['/node_modules/', '<rootDir>/dist/'],
};
