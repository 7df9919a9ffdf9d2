const base = require('../stryker.config');

/** @type {import('@stryker-mutator/api/core').PartialStrykerOptions} */
module.exports = {
  ...base,
  // The code that decides what may leave a run. The hooks that ask it are loaded from the build, and cannot be mutated.
  mutate: [
    'src/edge/{decide,paths,addresses,temp-files,world-guard}.ts',
    'src/edge/hooks/{read-command,read-socket,read-sql}.ts',
  ],
  jest: { ...base.jest, configFile: '__tests__/mutation/gate/jest.config.js' },
  htmlReporter: { fileName: 'coverage/mutation/gate.html' },
  jsonReporter: { fileName: 'coverage/mutation/gate.json' },
};
