import { createRequire } from 'node:module';

export default createRequire(import.meta.url)('../dist/vitest/plugin.js').connectProjects;
