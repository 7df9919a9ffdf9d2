const { readFileSync } = require('node:fs');

/** The lines of a file that match, as Stryker's ranges. */
const linesOf = (file, pattern) =>
  readFileSync(file, 'utf8')
    .split('\n')
    .flatMap((line, index) => (pattern.test(line) ? [`${file}:${index + 1}-${index + 1}`] : []));

/** @type {import('@stryker-mutator/api/core').PartialStrykerOptions} */
module.exports = {
  // The code that decides a verdict. mutation/README.md lists it too.
  mutate: [
    'src/world/rules/*.ts',
    'src/world/{evidence,tools/returns-value}.ts',
    ...linesOf('src/world/engine.ts', /this\.rules\.|\.checked|const attempt|\.role|\.claim|countsAsMade|\.blocked/),
    'src/diff/*.ts',
    'src/expectations/*.ts',
    'src/results/{compare,exact-test,gates,merge,summarize,verdict}.ts',
    'src/model/recording/{version-1,mask,replay-source,request-delta}.ts',
    // These only word or explain a failure that other code has found.
    '!src/diff/format-change.ts',
    '!src/expectations/field-differences.ts',
  ],
  thresholds: { high: 95, low: 90, break: 90 },

  testRunner: 'jest',
  jest: { configFile: 'mutation/jest.config.js', enableFindRelatedTests: false },
  coverageAnalysis: 'perTest',
  // Stryker's default leaves a core idle on a larger machine.
  concurrency: require('node:os').availableParallelism(),
  // A timeout counts as a kill, so a busy machine must not cause one. Endless loops are found by counting instead.
  timeoutMS: 20_000,
  disableTypeChecks: false,
  cleanTempDir: 'always',
  ignorePatterns: ['/*', '!/src', '!/dist', '!/__tests__', '!/mutation', '!/schema', '!/package.json'],

  reporters: ['clear-text', 'progress', 'html', 'json'],
  clearTextReporter: { reportTests: false, logTests: false },
  htmlReporter: { fileName: 'coverage/mutation/index.html' },
  jsonReporter: { fileName: 'coverage/mutation/report.json' },
};
