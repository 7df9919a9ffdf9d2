const { declare } = require('../quick-tests');

require('../../model/stage');
test.todo('keeps Jest from refusing this file, where none of its tests reaches the mutant');

// A store with `env` makes all runs of its file take turns, so these stand apart.
declare(['stores/sqlite-env.test.ts', 'stores/postgres-env.test.ts']);
