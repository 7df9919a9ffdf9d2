const base = require('../stryker.config');

/** @type {import('@stryker-mutator/api/core').PartialStrykerOptions} */
module.exports = {
  ...base,
  // The code that plays runs and gathers their verdicts. Its tests are slower, so it is mutated apart.
  mutate: [
    'src/run/checks/*.ts',
    'src/run/{act,conclude,cut-off,prepare,recorded-answers,run-once,run-scenario}.ts',
    'src/run/answers/{departure,replay-runs}.ts',
    'src/edge/model/unread-requests.ts',
    'src/edge/model/recording/version-1.ts',
    'src/core/expectations/undefined-checks.ts',
    'src/core/generated/generated-values.ts',
    'src/sdk/real/{connect,declare-tools}.ts',
    'src/commands/explore/{harms,judge-trial}.ts',
    'src/hosts/suite/journaled.ts',
    'src/hosts/suite/reporting/collector.ts',
    // The config in calls/ mutates this file.
    '!src/run/checks/run-doubts.ts',
  ],
  jest: { ...base.jest, configFile: '__tests__/mutation/runs/jest.config.js' },
  ignorePatterns: [...base.ignorePatterns, '!/preset'],
  htmlReporter: { fileName: 'coverage/mutation/runs.html' },
  jsonReporter: { fileName: 'coverage/mutation/runs.json' },
};
