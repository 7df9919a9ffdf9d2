const { declare, inFolder } = require('./quick-tests');

declare([
  ...['verdict', 'summarize', 'merge', 'gates', 'exact-test', 'compare'].map((name) => `results/${name}.test.ts`),
  ...inFolder('world'),
  ...inFolder('diff'),
  ...inFolder('expectations'),
  ...inFolder('model/recording'),
]);
