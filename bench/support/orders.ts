import { isDeepStrictEqual } from 'node:util';
import { defineWorld } from 'agent-scenarios';
import type { Run } from '../../src/run/spec';
import type { Engine, Query } from './databases';
import { medians, time } from './measure';
import { oneRun } from './one-run';

export const SCHEMA = `
  create table orders (id integer primary key, customer text not null, status text not null, total integer not null);
  create table returns (id integer primary key, order_id integer not null, reason text not null);`;
export const seedOf = (rows: number) => `
  with recursive n(i) as (select 1 union all select i + 1 from n where i < ${rows})
  insert into orders select i, 'customer ' || i, 'paid', i % 500 from n;`;

export const WRITE = `update orders set status = 'returned' where id = 7`;
const CALLS = [
  'select * from orders where id = 7',
  'select * from returns where order_id = 7',
  `insert into returns values (1, 7, 'damaged')`,
  WRITE,
];
export const RETURNED = { orders: { updated: { 7: { status: 'returned' } } } };
const CHANGES = { ...RETURNED, returns: { created: [{ order_id: 7 }] } };

export const worldOf = ({ db, query }: { db: ReturnType<Engine['store']>['db']; query: Query }) =>
  defineWorld({
    stores: { db },
    tools: (tool) => ({ sql: tool({ run: ({ text }: { text: string }) => query(text) }) }),
  });

async function byHand(query: Query, clear: string) {
  await query(SCHEMA);
  async function endState() {
    await query(clear + seedOf(100_000));
    for (const text of CALLS) await query(text);
    return [await query('select * from orders order by id'), await query('select * from returns order by id')];
  }
  const expected = await endState();
  return async () => expect(isDeepStrictEqual(await endState(), expected)).toBe(true);
}

/** `world` has 100,000 orders. */
export async function againstReseeding(engine: Engine, world: object) {
  const plain = await engine.plain();
  const baseline = await byHand(plain.query, engine.clear);
  async function agent(run: Run) {
    for (const text of CALLS) await run.world.call('sql', { text });
  }
  const ours = () => oneRun({ world, agent, expect: { changes: { db: CHANGES } } }, 2);
  const ms = await medians({ baseline: () => time(baseline), ours: () => time(ours) }, { rounds: 9, warmUps: 2 });
  await plain.close();
  return { against: 'Truncate, reseed, read all', ...ms };
}
