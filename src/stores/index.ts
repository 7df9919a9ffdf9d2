export { folderStore } from './folder/folder-store';
export { postgresStore } from './postgres/postgres-store';
export { sqliteStore } from './sqlite/sqlite-store';
export type { Store } from '../world/store';
