const base = require('../runs/stryker.config');

/** @type {import('@stryker-mutator/api/core').PartialStrykerOptions} */
module.exports = {
  ...base,
  // The code that finds a store's writes, and keeps runs apart. The proxy's thread runs from the build, and cannot be mutated.
  mutate: [
    'src/edge/stores/postgres/{net-writes,postgres-copy,witness}.ts',
    'src/edge/stores/sqlite/{file-watch,memory-watch,shared-file,sqlite-copy}.ts',
    'src/edge/stores/folder/folder-copy.ts',
    'src/core/world/turns.ts',
  ],
  // What runs only as a file loads would need every test for each mutant, which takes a minute.
  ignoreStatic: true,
  jest: { ...base.jest, configFile: '__tests__/mutation/stores/jest.config.js' },
  htmlReporter: { fileName: 'coverage/mutation/stores.html' },
  jsonReporter: { fileName: 'coverage/mutation/stores.json' },
};
