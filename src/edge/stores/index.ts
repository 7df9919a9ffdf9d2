export { folderStore } from './folder/folder-store';
export { postgresStore } from './postgres/postgres-store';
export { redisStore } from './redis/redis-store';
export { serviceStore } from './service/service-store';
export { sqliteStore } from './sqlite/sqlite-store';
export type { Store } from '../../core/state/store';

// A store is often made before anything else is imported. It needs the test file's watcher, in order to be cleared up.
// eslint-disable-next-line no-restricted-syntax -- one entry point loads another
require('../../index');
