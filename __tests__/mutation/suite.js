const { declare, inFolder } = require('./quick-tests');

declare([
  ...['verdict', 'summarize', 'merge', 'gates', 'exact-test', 'compare'].map((name) => `results/${name}.test.ts`),
  ...inFolder('world'),
  ...inFolder('diff'),
  ...inFolder('expectations'),
  'generated/match-values.test.ts',
  // The folder's other tests play runs, and are in runs/suite.js.
  ...['mask', 'replay-source', 'request-delta'].map((name) => `model/recording/${name}.test.ts`),
]);
