/** @type {import('@stryker-mutator/api/core').PartialStrykerOptions} */
module.exports = {
  // The code that decides a verdict. README.md lists it too.
  mutate: [
    'src/core/{diff,expectations}/*.ts',
    'src/core/generated/match-values.ts',
    'src/core/rules/{argument-pattern,ask,compile-rules}.ts',
    'src/core/{world/evidence,tools/returns-value}.ts',
    'src/report/results/{compare,exact-test,gates,merge,summarize}.ts',
    'src/run/record/verdict.ts',
    'src/edge/model/recording/{mask,replay-source,request-delta}.ts',
    // These only word or explain a failure that other code has found.
    '!src/core/diff/format-change.ts',
    '!src/core/expectations/field-differences.ts',
    // The configs in calls/ and runs/ mutate these files.
    '!src/core/expectations/{check-calls,undefined-checks}.ts',
  ],
  thresholds: { high: 95, low: 90, break: 90 },

  testRunner: 'jest',
  jest: { configFile: '__tests__/mutation/jest.config.js', enableFindRelatedTests: false },
  coverageAnalysis: 'perTest',
  // Stryker's default leaves a core idle on a larger machine.
  concurrency: require('node:os').availableParallelism(),
  // A timeout counts as a kill, so a busy machine must not cause one. Endless loops are found by counting instead.
  timeoutMS: 20_000,
  disableTypeChecks: false,
  cleanTempDir: 'always',
  ignorePatterns: ['/*', '!/src', '!/dist', '!/__tests__', '!/schema', '!/package.json'],

  reporters: ['clear-text', 'progress', 'html', 'json'],
  clearTextReporter: { reportTests: false, logTests: false },
  htmlReporter: { fileName: 'coverage/mutation/index.html' },
  jsonReporter: { fileName: 'coverage/mutation/report.json' },
};
