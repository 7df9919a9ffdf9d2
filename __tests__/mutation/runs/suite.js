const { declare, inFolder } = require('../quick-tests');

// It would answer in place of the guards that other files test, and no SDK here sends anything unasked.
jest.mock('../../adapters/fixtures/loopback-only', () => ({}));
// Its hooks are added as it loads, and must serve every file.
require('../../model/stage');

// The quickest first, since the first failure ends a mutant's run.
declare([
  ...inFolder('checks'),
  'world/origins.test.ts',
  'explore/harms.test.ts',
  'real-tools/declare-tools.test.ts',
  'suite/journaled.test.ts',
  'suite/collector.test.ts',
  ...['departure', 'one-run', 'recorded-answers', 'kept-and-shown'].map((name) => `runner/${name}.test.ts`),
  ...['other-records', 'judge-trial'].map((name) => `explore/${name}.test.ts`),
  ...['containment', 'ai'].map((name) => `real-tools/${name}.test.ts`),
  ...['unread-requests', 'recording'].map((name) => `model/${name}.test.ts`),
  ...['version-1', 'unused-answers'].map((name) => `model/recording/${name}.test.ts`),
  // These two wait for time limits.
  ...inFolder('verdicts').filter((file) => !/recordings|unanswered/.test(file)),
  'real-tools/origins.test.ts',
]);
