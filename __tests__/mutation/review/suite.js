const { declare } = require('../quick-tests');

// The simulations in review/statistics.test.ts take seconds, and are left out.
declare(['jobs', 'assemble', 'command'].map((name) => `review/${name}.test.ts`));
