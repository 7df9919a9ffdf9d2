import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { postgresStore } from 'agent-scenarios/stores';

const read = (file: string) => readFileSync(join(__dirname, file), 'utf8');

export const db = postgresStore({ setup: read('app/schema.sql') + read('seed.sql') });
