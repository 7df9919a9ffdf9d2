const { declare } = require('../quick-tests');

require('../../model/stage');
test.todo('keeps Jest from refusing this file, where none of its tests reaches the mutant');

declare(
  [
    'net-writes',
    'turns',
    'folder-copy',
    'sqlite-copy',
    'postgres-copy',
    'sqlite-store',
    'folder-store',
    'postgres-store',
  ].map((name) => `stores/${name}.test.ts`),
);
