import { defineWorld, scenario, type Server } from 'agent-scenarios';
import { serviceStore, sqliteStore } from 'agent-scenarios/stores';
import { model } from '../model';

const post = (server: Server, path: string, body: object) =>
  server.fetch(path, { method: 'POST', body: JSON.stringify(body) });

const world = defineWorld({
  server: {
    command: 'python3 -m uvicorn main:app --port $PORT',
    cwd: `${__dirname}/app`,
    // The SDK wants a key even when a script answers.
    env: { MODEL: model, OPENAI_API_KEY: process.env.OPENAI_API_KEY ?? 'none' },
    async setup(server) {
      const { token } = (await (await post(server, '/signup', { phone: '555-0100' })).json()) as { token: string };
      return { authorization: `Bearer ${token}` };
    },
  },
  stores: { db: sqliteStore({ env: 'DATABASE_PATH' }), sms: serviceStore({ host: 'sms.example.com' }) },
});

export const clinic = scenario.with({
  world,
  agent: ({ request, server }) => post(server, '/chat', { message: request }),
});
