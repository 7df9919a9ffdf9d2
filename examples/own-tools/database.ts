import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { postgresStore } from 'agent-scenarios/stores';

export const db = postgresStore({
  from: join(__dirname, 'app/schema.sql'),
  setup: readFileSync(join(__dirname, 'seed.sql'), 'utf8'),
  env: 'DATABASE_URL',
});
