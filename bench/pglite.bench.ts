import { rmSync } from 'node:fs';
import { postgresStore } from 'agent-scenarios/stores';
import postgres from 'postgres';
import { Project } from '../__tests__/support/project';
import { pglite } from './support/databases';
import { medians } from './support/measure';
import { againstReseeding, SCHEMA, seedOf, worldOf, WRITE } from './support/orders';
import { reportCost, reportSpeedUp } from './support/report';
import { timeJest } from './support/spawned-jest';

const TEST = `
const { defineWorld, scenario } = require('agent-scenarios');
const db = require('agent-scenarios/stores').postgresStore({ setup: ${JSON.stringify(SCHEMA + seedOf(1000))} });
scenario('returns', {
  world: defineWorld({ stores: { db }, tools: (tool) => ({ sql: tool({ run: async () => void (await db.client.query("${WRITE}")) }) }) }),
  agent: ({ world }) => world.tools.sql(),
  expect: { changes: { db: { orders: { updated: { 7: { status: 'returned' } } } } } },
});`;

test('a later start', async () => {
  const project = new Project({ 'a.test.js': TEST });
  const ours = () => timeJest(project, ['--preset', 'agent-scenarios'], 1);
  const baseline = () => (rmSync(project.path('node_modules/.cache'), { recursive: true, force: true }), ours());
  const ms = await medians({ baseline, ours }, { rounds: 5 });
  reportCost({ work: 'PGlite: a test file, on a later start', against: 'Its first start', ...ms }, 0.4);
});

const db = postgresStore({ setup: SCHEMA + seedOf(100_000), env: 'BENCH_DATABASE_URL' });
const sql = postgres(process.env.BENCH_DATABASE_URL!);

test("the app's own pool", async () => {
  const ms = await againstReseeding(pglite, worldOf({ db, query: async (text) => [...(await sql.unsafe(text))] }));
  reportSpeedUp({ work: 'PGlite: a whole run of 4 calls through postgres.js and `env`, 100,000 rows', ...ms }, 20);
});
