import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineWorld } from 'agent-scenarios';
import { postgresStore, serviceStore } from 'agent-scenarios/stores';

const db = postgresStore({
  from: join(__dirname, 'app/schema.sql'),
  setup: readFileSync(join(__dirname, 'seed.sql'), 'utf8'),
  env: 'DATABASE_URL',
});
const pay = serviceStore({ host: 'pay.example.com', answer: (_, { newId }) => Response.json({ id: newId('pay') }) });

export const world = defineWorld({ stores: { db, pay }, observe: 'all', ignore: ['db.messages'] });
