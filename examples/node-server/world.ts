import { defineWorld, scenario, type Server } from 'agent-scenarios';
import { postgresStore, serviceStore } from 'agent-scenarios/stores';
import { model } from '../model';

const post = (server: Server, path: string, body: object) =>
  server.fetch(path, { method: 'POST', body: JSON.stringify(body) });

const world = defineWorld({
  server: {
    command: 'node server.js',
    cwd: `${__dirname}/app`,
    // The SDK wants a key even when a script answers.
    env: { MODEL: model, OPENAI_API_KEY: process.env.OPENAI_API_KEY ?? 'none' },
    async setup(server) {
      await post(server, '/signup', { name: 'A customer' });
      for (const total of [40, 15]) await post(server, '/orders', { total });
    },
  },
  stores: { db: postgresStore({ env: 'DATABASE_URL' }), pay: serviceStore({ host: 'pay.example.com' }) },
  ignore: ['db.messages'],
});

export const shop = scenario.with({
  world,
  agent: ({ request, server }) => post(server, '/chat', { message: request }),
});
