const base = require('../stryker.config');

/** @type {import('@stryker-mutator/api/core').PartialStrykerOptions} */
module.exports = {
  ...base,
  // The code that plays runs and gathers their verdicts. Its tests are slower, so it is mutated apart.
  mutate: [
    'src/checks/*.ts',
    'src/runner/{act,conclude,cut-off,prepare,recorded-answers,run-once,run-scenario}.ts',
    'src/runner/answers/replay-runs.ts',
    'src/model/unread-requests.ts',
    'src/core/generated/generated-values.ts',
    'src/adapters/real/{connect,declare-tools}.ts',
    'src/explore/{harms,judge-trial}.ts',
    'src/suite/journaled.ts',
    'src/suite/reporting/collector.ts',
  ],
  jest: { ...base.jest, configFile: '__tests__/mutation/runs/jest.config.js' },
  ignorePatterns: [...base.ignorePatterns, '!/preset'],
  htmlReporter: { fileName: 'coverage/mutation/runs.html' },
  jsonReporter: { fileName: 'coverage/mutation/runs.json' },
};
