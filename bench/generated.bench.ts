import { randomUUID } from 'node:crypto';
import { defineWorld } from '../src/index';
import type { Run } from '../src/run/spec';
import { sqliteStore } from '../src/edge/stores';
import { medians, time } from './support/measure';
import { oneRun } from './support/one-run';
import { reportCost } from './support/report';

const db = sqliteStore({ setup: 'create table tickets (id text primary key, title text)' });
const world = defineWorld({
  stores: { db },
  tools: (tool) => ({
    open: tool({
      run({ count }) {
        const insert = db.client.prepare('insert into tickets values (?, ?)');
        for (let made = 0; made < Number(count); made++) insert.run(randomUUID(), `Ticket ${made % 10}`);
      },
    }),
  }),
});

async function endsLike(count: number) {
  const agent = (run: Run) => run.world.call('open', { count });
  await oneRun({ world, agent, expect: { endsLike: [{ name: 'open', args: { count } }] } }, count);
}

test('new rows with generated keys', async () => {
  const contenders = { baseline: () => time(() => endsLike(100)), ours: () => time(() => endsLike(1000)) };
  const ms = await medians(contenders, { rounds: 9 });
  reportCost({ work: '`endsLike` with 1,000 new UUID rows', against: '100 rows', ...ms }, 13);
});
