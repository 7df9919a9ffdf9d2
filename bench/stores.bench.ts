import { isDeepStrictEqual } from 'node:util';
import { defineWorld, openaiAgent, scenario } from 'agent-scenarios';
import OpenAI from 'openai';
import { engines, type Query } from './support/databases';
import { median, medians, time } from './support/measure';
import { startModel } from './support/model-server';
import { reportCost, reportSpeedUp } from './support/report';

const SCHEMA = `
  create table orders (id integer primary key, customer text not null, status text not null, total integer not null);
  create table returns (id integer primary key, order_id integer not null, reason text not null);`;
const seedOf = (rows: number) => `
  with recursive n(i) as (select 1 union all select i + 1 from n where i < ${rows})
  insert into orders select i, 'customer ' || i, 'paid', i % 500 from n;`;

const WRITE = `update orders set status = 'returned' where id = 7`;
const CALLS = [
  'select * from orders where id = 7',
  'select * from returns where order_id = 7',
  `insert into returns values (1, 7, 'damaged')`,
  WRITE,
];
const RETURNED = { orders: { updated: { 7: { status: 'returned' } } } };
const CHANGES = { ...RETURNED, returns: { created: [{ order_id: 7 }] } };

function worldOn(engine: (typeof engines)[number], rows: number) {
  const { db, query } = engine.store(SCHEMA + seedOf(rows));
  return defineWorld({
    stores: { db },
    tools: (tool) => ({ sql: tool({ run: ({ text }: { text: string }) => query(text) }) }),
  });
}

async function byHand(query: Query, clear: string, rows: number) {
  await query(SCHEMA);
  async function endState() {
    await query(clear + seedOf(rows));
    for (const text of CALLS) await query(text);
    return [await query('select * from orders order by id'), await query('select * from returns order by id')];
  }
  const expected = await endState();
  return async () => expect(isDeepStrictEqual(await endState(), expected)).toBe(true);
}

describe.each(engines)('$name', (engine) => {
  const worlds = { 1000: worldOn(engine, 1000), 100_000: worldOn(engine, 100_000) };

  test.each([1000, 100_000] as const)('a fresh run on %d rows', async (rows) => {
    const plain = await engine.plain();
    const baseline = await byHand(plain.query, engine.clear, rows);
    async function ours() {
      const world = await worlds[rows].create();
      for (const text of CALLS) await world.tools.sql({ text });
      expect(world).toHaveChangedOnly({ db: CHANGES });
    }
    const goes = rows === 1000 && engine.isEmbedded ? 20 : 1;
    const ms = await medians(
      { baseline: () => time(baseline, goes), ours: () => time(ours, goes) },
      { rounds: 9, warmUps: 2 },
    );
    await plain.close();
    const work = `${engine.name}: fresh run, 4 calls, assertion, ${rows.toLocaleString('en-US')} rows`;
    reportSpeedUp(
      { work, against: 'Truncate, reseed, read all', ...ms },
      engine.isEmbedded ? (rows === 1000 ? 5 : 50) : undefined,
    );
  });

  test('one write', async () => {
    const writing = (rows: keyof typeof worlds) => async () => {
      const world = await worlds[rows].create();
      const ms = await time(() => world.tools.sql({ text: WRITE }));
      expect(world).toHaveChangedOnly({ db: RETURNED });
      return ms;
    };
    const ms = await medians(
      { baseline: writing(1000), ours: writing(100_000) },
      { rounds: engine.isEmbedded ? 101 : 11 },
    );
    reportCost({ work: `${engine.name}: one call that writes one row of 100,000`, against: '1,000 rows', ...ms }, 2);
  });

  describe('12 overlapping runs', () => {
    const ROUNDS = 5;
    const orders = Object.fromEntries(Array.from({ length: 1000 }, (_, at) => [at + 1, { status: 'paid' }]));
    const faked = defineWorld({
      state: { db: { orders } },
      tools: (tool) => ({ sql: tool({ run: (_, { state }) => void (state.db.orders[7]!.status = 'returned') }) }),
    });
    const taken = { baseline: [] as number[], ours: [] as number[] };
    let model: Awaited<ReturnType<typeof startModel>>;
    let agent: ReturnType<typeof openaiAgent>;
    beforeAll(async () => {
      model = await startModel(
        ({ messages }) =>
          messages.length > 1 ? { say: 'Done.' } : { calls: [{ name: 'sql', args: { text: WRITE } }] },
        200,
      );
      agent = openaiAgent({
        model: 'loopback',
        client: new OpenAI({ baseURL: model.env.OPENAI_BASE_URL, apiKey: model.env.OPENAI_API_KEY }),
      });
    });

    // The first round warms up.
    for (let round = 0; round <= ROUNDS; round++) {
      for (const side of round % 2 === 0 ? (['baseline', 'ours'] as const) : (['ours', 'baseline'] as const)) {
        describe(`${side} ${round}`, () => {
          let started = 0;
          beforeEach(() => void (started = performance.now()));
          afterEach(() => void (round > 0 && taken[side].push(performance.now() - started)));
          const world = (side === 'ours' ? worlds[1000] : faked) as typeof faked;
          scenario('returns', {
            world,
            runs: 12,
            request: 'Return 7',
            agent: (run) => agent(run),
            expect: { changes: { db: RETURNED } },
          });
        });
      }
    }

    afterAll(() => {
      model.close();
      const ms = { baseline: median(taken.baseline), ours: median(taken.ours) };
      reportCost(
        { work: `${engine.name}: 12 overlapping runs, 200 ms model`, against: 'The same with fakes', ...ms },
        1.5,
      );
    });
  });
});
